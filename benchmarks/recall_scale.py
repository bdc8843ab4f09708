"""What LanceDB's indexes miss of the exact search in one large space, and what each costs.

    python benchmarks/recall_scale.py SUITE.jsonl.gz

Some of the suite's turns go through the stages once, and are then repeated with a little noise in
their vectors. Times are the process's CPU time for finding and ranking, without the embedding.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import fmean, median

import numpy as np
from measuring import at_least, figure, p95
from trials import GROWN, Material, grown, parser_for, run

from rehear.runtime.folder import Folder
from rehear.runtime.generations import Generation
from rehear.settings import Settings
from rehear.wiring.embedded import generations_of
from rehear_projections.recall import queries
from rehear_projections.recall.abstention import Evidence
from rehear_projections.recall.entries import indexed
from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.large.space import LargeSpace
from rehear_projections.recall.needs import needs_for
from rehear_projections.recall.query import Query, read_query
from rehear_projections.recall.ranking import rank
from rehear_projections.recall.view import Asking
from rehear_streams.deadline import NEVER
from rehear_streams.domain.memories import LATEST
from rehear_streams.ports import LogReader
from rehear_streams.runtime.embedded.log import SqliteLog

FIRST = 20
BUDGET = 1000


def whole(log: LogReader, generation: int) -> SpaceIndex:
    index = SpaceIndex(GROWN)
    while batch := log.settled_in(GROWN, generation, index.position, 2000):
        index.extend([indexed(each.extracted, each.decided) for each in batch])
    return index


def first_rows(
    space: SpaceIndex | LargeSpace, asking: Asking, query: Query
) -> set[tuple[str, int]]:
    """Each by its turn and its place there. Copies count apart, though a brief shows only one."""
    view = queries.view_for_brief(space, asking, query, BUDGET)
    pool = queries.pool_for(view, query, BUDGET)
    rows = rank(pool, Evidence(pool)).rows[:FIRST].tolist() if len(pool.rows) else []
    return {(view.index.origin(row).id, view.index.entry(row).start) for row in rows}


def measure(live: Generation, exact: SpaceIndex | None, asked: Sequence[str], size: int) -> None:
    asking, embed = Asking(LATEST, live.policy, None), cache(live.embedder.embed)
    needs, now = needs_for(live.embedder.id.fingerprint), datetime.now(UTC)
    times, shares = defaultdict(list), defaultdict(list)
    for text in asked:
        with live.recall.reading(GROWN, NEVER) as space:
            query, found = read_query(text, space.speakers, now, embed, needs), {}
            for name, source in (("as served", space), ("exact", exact)):
                if source:
                    began = time.process_time()
                    found[name] = first_rows(source, asking, query)
                    times[name].append(1000 * (time.process_time() - began))
            if not (exact and isinstance(space, LargeSpace)):
                continue
            if wanted := found["exact"]:
                shares["ranked rows"].append(len(wanted & found["as served"]) / len(wanted))
            searchable = np.arange(len(exact.entries)) < space.searchable_rows
            nearest, _ = exact.vectors.nearest(query.vector, searchable, FIRST)
            by_index = space.search.nearest(query.vector, "", 10 * FIRST)["entry"]
            shares["nearest vectors"].append(float(np.isin(nearest, by_index).mean()))
    for name, each in times.items():
        figure(f"{size} turns: {name}, median CPU ms", median(each), f"p95 {p95(each):.0f}")
    for name, each in shares.items():
        at_least(f"{size} turns: found of the first {FIRST} {name}", fmean(each), 0.95)


def compare(_: Path, material: Material, options: argparse.Namespace) -> None:
    for size, path in grown(material, options).items():
        with closing(SqliteLog(Folder(path).log)) as log:
            live = generations_of(log, Folder(path), Settings()).live()
            exact = whole(log.store, live.number) if size <= options.exact_up_to else None
            measure(live, exact, material.queries, size)


def main() -> None:
    parser = parser_for(__doc__, compare)
    parser.add_argument("--exact-up-to", type=int, default=100_000, help="20 kB of memory a turn")
    run(parser)


if __name__ == "__main__":
    main()
