"""Fit the ranker's weights, and say what they deliver on spaces that they were not fitted to.

    python benchmarks/recall_fit.py SCORER.py SUITE.jsonl.gz [SUITE.jsonl.gz ...] --data FOLDER

A suite has one space a line, with `turns` and `questions`; a question names its `evidence` turns.
The scorer gives `load`, `words`, `STOP` and `delivered`. Keeping the folder saves the next ingest.
"""

import argparse
import runpy
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from rehear import Rehear
from rehear_projections.recall import queries
from rehear_projections.recall.ranking import NOTHING, unfitted
from rehear_projections.recall.shortlist import Shortlist
from rehear_projections.recall.signals import signals
from rehear_projections.recall.weights import LOGITS_PER_POINT, WEIGHTS

FOLDS = 5
RIDGE = 0.2
NEWTON_STEPS = 12

Json = dict[str, Any]
Floats = NDArray[np.floating[Any]]


class Example(NamedTuple):
    suite: str
    fold: int
    space: Json
    question: Json
    signals: Floats
    fixed: Floats
    target: Floats


def target(pool: Shortlist, question: Json, scorer: Json) -> Floats:
    """Each evidence turn's share, spread over its rows by the answer's words, or else by length."""
    shares = np.zeros(len(pool.index.entries))
    answer = set(scorer["words"](question["answer"])) - scorer["STOP"]
    for turn_id in question["evidence"]:
        rows = list(pool.index.rows_of(turn_id))
        said = [scorer["words"](pool.index.entries[row].text) for row in rows]
        parts = np.array([len(answer.intersection(words)) for words in said])
        parts = parts if parts.any() else np.array([len(words) for words in said])
        shares[rows] += parts / max(parts.sum(), 1) / len(question["evidence"])
    return np.asarray(shares[pool.rows])


def ask(memory: Rehear, space: Json, question: Json) -> Any:
    return memory.brief(space["space"], question["query"], as_of=question["as_of"])


def examples(memory: Rehear, suite: str, spaces: list[Json], scorer: Json) -> Iterator[Example]:
    memory.record_many(turn | {"space": s["space"]} for s in spaces for turn in s["turns"])
    memory.sync()
    for number, space in enumerate(spaces):
        for question in space["questions"]:
            with patch.object(queries, "rank", return_value=NOTHING) as rank:
                ask(memory, space, question)
            if not rank.called:
                continue  # A request, for which the ranking was not asked.
            pool = rank.call_args.args[0]
            measured = signals(pool)
            matrix = np.array([measured[name] for name in WEIGHTS], np.float32).T
            policy = unfitted(pool)
            fixed = LOGITS_PER_POINT * (policy["freshness"] + policy["importance"])
            wanted = target(pool, question, scorer)
            yield Example(suite, number % FOLDS, space, question, matrix, fixed, wanted)


def slopes(training: list[Example], weights: Floats) -> tuple[float, Floats, Floats]:
    """The loss of a softmax over each pool, with its gradient and its curvature."""
    loss = RIDGE * float(weights @ weights) / 2
    gradient, curvature = RIDGE * weights, RIDGE * np.eye(len(weights))
    for each in training:
        logits = each.signals @ weights + each.fixed
        logits -= np.logaddexp.reduce(logits)
        chances, mass = np.exp(logits), each.target.sum()
        centred = each.signals - chances @ each.signals
        loss -= float(each.target @ logits)
        gradient -= each.target @ centred
        curvature += mass * (centred.T * chances) @ centred
    return loss, gradient, curvature


def fit(training: list[Example]) -> dict[str, float]:
    weights = np.zeros(len(WEIGHTS))
    loss, gradient, curvature = slopes(training, weights)
    reach = 1.0
    for _ in range(NEWTON_STEPS):
        tried = weights - reach * np.linalg.solve(curvature, gradient)
        if (found := slopes(training, tried))[0] > loss:
            reach /= 2
        else:
            weights, (loss, gradient, curvature), reach = tried, found, 1.0
    return dict(zip(WEIGHTS, (weights / LOGITS_PER_POINT).round(3).tolist(), strict=True))


def delivered(memory: Rehear, each: Example, scorer: Json) -> float:
    brief, question = ask(memory, each.space, each.question), each.question
    turns = (turn for turn in each.space["turns"] if turn["id"] in question["evidence"])
    hits = sum(scorer["delivered"](turn, question["answer"], brief) for turn in turns)
    return float(hits / len(question["evidence"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer")
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--data", required=True, type=Path)
    args = parser.parse_args()
    scorer = runpy.run_path(args.scorer)
    suites = {path.name.split(".")[0]: scorer["load"](path) for path in args.suites}
    held_out = defaultdict(list)
    with Rehear(args.data) as memory:
        every = [e for name, chats in suites.items() for e in examples(memory, name, chats, scorer)]
        for fold in range(FOLDS):
            with patch.dict(WEIGHTS, fit([each for each in every if each.fold != fold])):
                for each in (each for each in every if each.fold == fold):
                    held_out[each.suite].append(delivered(memory, each, scorer))
    for name, marks in held_out.items():
        print(f"{name}: {statistics.mean(marks):.3f} held out, over {len(marks)} questions")
    for name, weight in fit(every).items():
        print(f'    "{name}": {weight:.3f},')


if __name__ == "__main__":
    main()
