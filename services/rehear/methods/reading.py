"""The methods that read memories and audit them."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rehear.api import calls
from rehear.api.reports import Status
from rehear.methods.base import Methods, When
from rehear_projections.audit.views import VIEWS
from rehear_projections.feed.results import Changes
from rehear_projections.results import Brief, Item, Memory, ServedBrief, Why
from rehear_streams.domain.errors import InvalidInputError


class ReadingMethods(Methods):
    def brief(
        self,
        space: str,
        query: str | None = None,
        *,
        budget: int = 1000,
        speaker: str | None = None,
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
        counter: Callable[[str], float] | None = None,
        core: bool = False,
        also: Sequence[str] = (),
        where: Mapping[str, Any] | None = None,
        exclude_session: str | None = None,
    ) -> Brief:
        """What is known that bears on the query, in at most `budget` tokens.

        A token is four bytes of UTF-8, unless `counter` counts a text's tokens. `speaker` is who
        is asking. `as_of` asks what was true then; `known_at`, what Rehear had been told by then.
        With `core`, it opens with what holds for every message. `also` names more spaces to read,
        `where` filters by the turns, and `exclude_session` leaves out what only that session said.
        """
        blank = isinstance(query, str) and not query.strip()
        return self._run(
            calls.BriefCall(
                space=space,
                query=None if blank else query,
                budget=budget,
                speaker=speaker,
                as_of=as_of,
                known_at=known_at,
                after=after,
                counter=counter,
                core=core,
                also=also,
                where=where,
                exclude_session=exclude_session,
            )
        )

    def search(
        self,
        space: str,
        query: str,
        *,
        limit: int = 10,
        explain: bool = False,
        speaker: str | None = None,
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
        also: Sequence[str] = (),
        where: Mapping[str, Any] | None = None,
        exclude_session: str | None = None,
    ) -> list[Item]:
        """The memories and passages that bear on the query, best first.

        With `explain`, each item says what made up its score.
        """
        return self._run(
            calls.SearchCall(
                space=space,
                query=query,
                limit=limit,
                explain=explain,
                also=also,
                where=where,
                exclude_session=exclude_session,
                speaker=speaker,
                as_of=as_of,
                known_at=known_at,
                after=after,
            )
        )

    def memories(
        self,
        space: str,
        *,
        status: str | None = "active",
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
        where: Mapping[str, Any] | None = None,
        contains: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> list[Memory]:
        """The memories with this status, or with any if it is None, in the order learned.

        `contains` looks for words. For the next page, give the last memory's id as `cursor`.
        """
        return self._run(
            calls.MemoriesCall(
                space=space,
                status=status,
                as_of=as_of,
                known_at=known_at,
                after=after,
                where=where,
                contains=contains,
                limit=limit,
                cursor=cursor,
            )
        )

    def fact(
        self,
        space: str,
        key: str,
        *,
        as_of: When = None,
        known_at: When = None,
        after: str | None = None,
    ) -> Memory | None:
        """The memory that holds exactly this key, or None."""
        return self._run(
            calls.FactCall(space=space, key=key, as_of=as_of, known_at=known_at, after=after)
        )

    def changes(self, space: str, *, after: str | None = None, limit: int = 1000) -> Changes:
        """The memories that were added, updated, superseded and removed, oldest first.

        `after` is the token of an earlier change or page. Applying all the changes in order gives
        what `memories` does.
        """
        return self._run(calls.ChangesCall(space=space, after=after, limit=limit))

    def why(
        self,
        space: str,
        memory_id: str | None = None,
        *,
        turn_id: str | None = None,
        after: str | None = None,
    ) -> Why:
        """The turns and decisions behind a memory, or what was decided about a turn."""
        return self._run(
            calls.WhyCall(space=space, memory_id=memory_id, turn_id=turn_id, after=after)
        )

    def served(self, space: str, brief_id: str) -> ServedBrief:
        """A brief as it was served, byte for byte."""
        return self._run(calls.ServedCall(space=space, brief_id=brief_id))

    def sql(
        self,
        query: str,
        *,
        space: str | None = None,
        after: str | None = None,
        compare: int | None = None,
    ) -> list[dict[str, Any]]:
        """One read-only DuckDB query over the audit views, of one space or of all.

        With `compare`, it also sees that generation's views as `other.VIEW`, and `differences`.
        """
        # Left unset, it is not sent, so that a service which predates it still answers.
        comparing = {} if compare is None else {"compare": compare}
        return self._run(calls.SqlCall(query=query, space=space, after=after, **comparing))

    def status(self) -> Status:
        """Counts, lag and failures. It runs no stage and loads no model."""
        return self._run(calls.StatusCall())

    def export_parquet(
        self, folder: str | os.PathLike[str], *, space: str | None = None
    ) -> list[Path]:
        """Write each audit view, of one space or of all, to a Parquet file in the folder."""
        written = []
        for view in VIEWS:
            content = self._run(calls.ParquetCall(view=view, space=space)).content
            written.append(file := Path(folder, f"{view}.parquet"))
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
            except OSError as error:
                raise InvalidInputError(f"folder: {error}") from error
        return written
