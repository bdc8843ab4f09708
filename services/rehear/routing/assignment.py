"""How a group's partitions are divided among its members."""

from collections import Counter
from collections.abc import Collection, Mapping

from rehear_streams.domain.fields import Frozen


class Member(Frozen):
    url: str
    sha256: str
    """Of the secret with which it calls the others. The secret lives only in its process."""


class Assignment(Frozen):
    """What the members agreed on at the last rebalance."""

    members: tuple[Member, ...] = ()
    owners: tuple[int, ...] = ()
    """For each partition, its owner's place in `members`."""

    def owner(self, partition: int) -> Member | None:
        return self.members[self.owners[partition]] if self.members else None

    def partitions_of(self, member: Member) -> set[int]:
        return {n for n, owner in enumerate(self.owners) if self.members[owner] == member}


def divide(partitions: int, stored: Mapping[str, Collection[int]]) -> list[str]:
    """Each partition's owner. Shares differ by one at most, and keep what is `stored` if they can.

    A partition that moves is read from Kafka again, and its calls wait meanwhile.
    """
    least, larger_shares = divmod(partitions, len(stored))
    members, load, owners = sorted(stored), Counter[str](), dict[int, str]()
    holders = {n: [m for m in members if n in stored[m]] for n in range(partitions)}

    def has_room(member: str) -> bool:
        larger = sum(count > least for count in load.values())
        return load[member] < least or (load[member] == least and larger < larger_shares)

    def give(partition: int, candidates: list[str]) -> None:
        if partition not in owners and (free := list(filter(has_room, candidates))):
            owners[partition] = min(free, key=load.__getitem__)
            load[owners[partition]] += 1

    # Those with one holder go first, so that a member that returns gets back what it still has.
    for partition in sorted(holders, key=lambda n: len(holders[n])):
        give(partition, holders[partition])
    for partition in holders:
        give(partition, members)
    return [owners[partition] for partition in holders]
