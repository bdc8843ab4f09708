"""The methods that retract, erase and replay."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rehear.api import calls
from rehear.api.checks import Evaluation, read_checks
from rehear.api.reports import Erasure, Generation, Retraction
from rehear.methods.base import Methods, When
from rehear_projections.results import Replay
from rehear_streams.policy import Policy


class HistoryMethods(Methods):
    def retract(
        self,
        space: str,
        *,
        source: str | None = None,
        session: str | None = None,
        turn_id: str | None = None,
    ) -> Retraction:
        """Undo all that the matching turns caused. The log keeps them."""
        return self._run(
            calls.RetractCall(space=space, source=source, session=session, turn_id=turn_id)
        )

    def erase(
        self,
        space: str,
        *,
        turn_id: str | None = None,
        session: str | None = None,
        memory_id: str | None = None,
        everything: bool = False,
        before: When = None,
        repeats: bool = False,
        dry_run: bool = False,
    ) -> Erasure:
        """Destroy a turn, a session, a memory's turns, all before a time or all, for good.

        `repeats` adds the turns of `repeated_in`. With `dry_run`, nothing is changed.
        """
        return self._run(
            calls.EraseCall(
                space=space,
                turn_id=turn_id,
                session=session,
                memory_id=memory_id,
                everything=everything,
                before=before,
                repeats=repeats,
                dry_run=dry_run,
            )
        )

    def verify(self, space: str, erasure_id: str) -> Erasure:
        """Read the stores again, and say how an erasure stands in each."""
        return self._run(calls.VerifyCall(space=space, erasure_id=erasure_id))

    def erasures(self, space: str, *, limit: int = 20) -> list[Erasure]:
        """The space's receipts, newest first, each checked as `verify` does."""
        return self._run(calls.ErasuresCall(space=space, limit=limit))

    def replay(
        self, policy: Policy | str | os.PathLike[str] | None = None, *, model: str | None = None
    ) -> Replay:
        """Build a new generation beside the live one, and say how it differs.

        `policy` defaults to the live one's. `model` names another embedding model.
        """
        if isinstance(policy, str | os.PathLike):
            policy = Policy.load(Path(policy))
        return self._run(calls.ReplayCall(policy=policy, model=model))

    def diff(self, generation: int) -> Replay:
        """How a generation differs from the live one."""
        return self._run(calls.DiffCall(generation=generation))

    def promote(self, generation: int, *, expected: int | None = None) -> Generation:
        """Catch a generation up and make it the live one, if the `expected` one is live now."""
        return self._run(calls.PromoteCall(generation=generation, expected=expected))

    def rollback(self, *, expected: int | None = None) -> Generation:
        """Catch up the generation that was live before, and return to it."""
        return self._run(calls.RollbackCall(expected=expected))

    def generations(self) -> list[Generation]:
        """The generations that are kept, oldest first."""
        return self._run(calls.GenerationsCall())

    def drop(self, generation: int) -> None:
        """Delete a generation that is not live. The turns stay."""
        self._run(calls.DropCall(generation=generation))

    def evaluate(
        self,
        checks: str | os.PathLike[str] | Iterable[Mapping[str, Any]],
        *,
        generation: int | None = None,
    ) -> Evaluation:
        """Run checks, from a TOML file or as dicts, against the live generation or another."""
        given = read_checks(Path(checks)) if isinstance(checks, str | os.PathLike) else checks
        return self._run(calls.EvaluateCall(checks=given, generation=generation))
