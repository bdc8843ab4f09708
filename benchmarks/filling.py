"""Large logs in little time: real turns go through the stages once, and their records are copied.

Each copy has turn, session and memory ids of its own. Its texts and vectors repeat, unless they
are `Varied`. The stores are then built from the log by Rehear's own projections.
"""

import json
import re
import tempfile
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from measuring import Row

from rehear import Rehear
from rehear.runtime.folder import Folder
from rehear.settings import Settings
from rehear.wiring.embedded import generations_of
from rehear_projections.recall.entries import indexed
from rehear_streams.deadline import NEVER
from rehear_streams.domain.candidates import Claim
from rehear_streams.domain.chains import FIRST_GENERATION, START, Link
from rehear_streams.domain.events import EVENT
from rehear_streams.domain.memories import memory_id
from rehear_streams.domain.vectors import pack, unpack
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.store.database import Database
from rehear_streams.runtime.store.writes import SCHEMA, add_event, add_link

_SPACE, _COPY = "<space>", "<copy>"
_NOISE = 0.03
_MEMORY_ID = re.compile(r"\bm_[0-9a-f]{16}\b")


class Heard(NamedTuple):
    """One turn's records as JSON, with marks where a copy differs."""

    event: str
    candidates: str
    decisions: str
    passages: int
    kept: list[tuple[str, Claim]]
    """Each claim that founded or joined a memory, after that memory's id."""


class Varied(list[Heard]):
    """Each time that a turn is taken from it, its vectors are a little different.

    Its claims end in the number of their copy. Identical ones would share a row of match's index,
    which would then stay as small as the sample.
    """

    _random = np.random.default_rng(0)

    def __getitem__(self, place: Any) -> Any:
        turn = super().__getitem__(place)
        extracted, decided = json.loads("{" + turn.candidates), json.loads("{" + turn.decisions)
        extracted["vectors"] = list(map(self._shaken, extracted["vectors"]))
        for claim in (*extracted["claims"], *(each["claim"] for each in decided["decisions"])):
            if claim:
                claim["text"] += f" {_COPY}"
        candidates, decisions = (
            json.dumps(record, separators=(",", ":"), ensure_ascii=False)[1:]
            for record in (extracted, decided)
        )
        return turn._replace(candidates=candidates, decisions=decisions)

    def _shaken(self, encoded: str) -> str:
        vector = unpack(urlsafe_b64decode(encoded))
        vector += _NOISE * self._random.standard_normal(len(vector), np.float32)
        return urlsafe_b64encode(pack(vector / np.linalg.norm(vector))).decode()


def in_one_space(turns: Sequence[Row], space: str, copy: str) -> list[Row]:
    """Ids and sessions keep the name of their own chat, so that none collide."""
    return [
        turn
        | {"space": space}
        | {name: f"{copy}/{turn['space']}/{turn.get(name)}" for name in ("id", "session")}
        for turn in turns
    ]


def hear(turns: Sequence[Row]) -> list[Heard]:
    with tempfile.TemporaryDirectory() as folder:
        with Rehear(folder) as memory:
            memory.record_many(in_one_space(turns, _SPACE, _COPY))
            memory.sync()
        heard, position = [], START
        with closing(SqliteLog(Folder(Path(folder)).log)) as log:
            while batch := log.store.settled_in(_SPACE, FIRST_GENERATION, position, 1000):
                for settled in batch:
                    extracted, decided = settled.extracted, settled.decided
                    event, position = extracted.event.model_dump_json(), decided.position
                    passages = len(indexed(extracted, decided).entries)
                    said = ((each.memory_id, each.claim) for each in decided.decisions)
                    kept = [(memory, claim) for memory, claim in said if memory and claim]
                    records = event, _unlinked(extracted), _unlinked(decided)
                    heard.append(Heard(*records, passages, kept))
    return heard


def fill(folder: Path, heard: Sequence[Heard], sizes: Mapping[str, int]) -> None:
    """Give each of these new spaces so many turns."""
    Rehear(folder).close()
    with closing(Database(Folder(folder).log, SCHEMA, "embedded log")) as log:
        for space, turns in sizes.items():
            _copy(log, heard, space, turns)
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        list(processes.map(_project, [folder] * 2, ["recall", "audit"]))


def _unlinked(record: Link) -> str:
    """Without its place in the chain, and without the opening brace."""
    return record.model_dump_json(exclude={"position", "previous"})[1:]


def _copy(log: Database, heard: Sequence[Heard], space: str, turns: int) -> None:
    """A transaction for each copy, since SQLite slows as its write-ahead log grows."""
    [(end,)] = log.rows("SELECT coalesce(max(seq), 0) FROM events")
    for first in range(0, turns, len(heard)):
        with log.transaction() as db:
            _copy_once(db, heard, space, range(first, min(first + len(heard), turns)), end)


def _copy_once(
    db: Connection, heard: Sequence[Heard], space: str, numbers: range, end: int
) -> None:
    ids: dict[str, str] = {}
    for number in numbers:
        copy, place = divmod(number, len(heard))
        source = heard[place]
        event, candidates, decisions = (
            body.replace(_SPACE, space).replace(_COPY, f"{copy:04x}") for body in source[:3]
        )
        position, turn = end + 1 + number, EVENT.validate_json(event)
        add_event(db, turn, position, seq=position)
        # The ids are those that a replay would give, or it would find every memory changed.
        for original, claim in source.kept:
            ids.setdefault(original, memory_id(space, turn.origin.id, claim))
        derived = candidates, _MEMORY_ID.sub(lambda original: ids[original[0]], decisions)
        link = f'{{"position":{position},"previous":{position - 1 if number else START},'
        for stream, body in zip(("candidates", "decisions"), derived, strict=True):
            add_link(db, stream, FIRST_GENERATION, space, position, link + body)


def _project(folder: Path, store: str) -> None:
    with closing(SqliteLog(Folder(folder).log)) as log:
        live = generations_of(log, Folder(folder), Settings()).live()
        getattr(live, store).catch_up(NEVER)
