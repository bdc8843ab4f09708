"""A consumer of the change feed, as the manual describes one."""


class Follower:
    def __init__(self, space):
        self.space, self.token = space, None
        self.active, self.superseded, self.seen = {}, {}, []

    def read(self, memory, limit=1000):
        page = memory.changes(self.space, after=self.token, limit=limit)
        for change in page.changes:
            self.apply(change)
        self.token = page.token
        return page

    def apply(self, change):
        self.seen.append(change)
        for copy in (self.active, self.superseded):
            if change.type == "reset":
                copy.clear()
            copy.pop(change.memory_id, None)
        if change.type in ("added", "updated"):
            self.active[change.memory_id] = change.memory
        elif change.type == "superseded":
            self.superseded[change.memory_id] = change.memory

    def catch_up(self, memory, limit=1000):
        """Returns each new change's type, with its text or else its memory's id."""
        known = len(self.seen)
        while self.read(memory, limit).more:
            pass
        assert self.active == {m.id: m for m in memory.memories(self.space)}
        assert self.superseded == {
            m.id: m for m in memory.memories(self.space, status="superseded")
        }
        return [(c.type, c.memory.text if c.memory else c.memory_id) for c in self.seen[known:]]
