"""How much faster a policy replay is than the first ingest, and how its memory follows the log.

    python benchmarks/replay.py SUITE.jsonl.gz

A suite has one space a line, with its `turns`. Each step runs in a process of its own.
"""

import argparse
import gzip
import json
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from rehear import Policy, Rehear
from rehear_streams.models.onnx import OnnxEmbedder

STRICTER = Policy(capture={"min_score": 0.7})


def turns_of(suite: Path, copy: int) -> list[dict[str, Any]]:
    spaces = map(json.loads, gzip.decompress(suite.read_bytes()).splitlines())
    return [turn | {"space": f"{s['space']}/{copy}"} for s in spaces for turn in s["turns"]]


def warmed(folder: str) -> Rehear:
    """Imports and the model's loading are no part of either rate."""
    memory = Rehear(folder)
    memory.remember("warm", "The stores are open.")
    memory.sync()
    return memory


def ingest(folder: str, suite: Path) -> dict[str, float]:
    turns = turns_of(suite, 0)
    with warmed(folder) as memory:
        began = time.perf_counter()
        memory.record_many(turns)
        memory.sync()
        return {"turns": len(turns), "per_second": len(turns) / (time.perf_counter() - began)}


def fill(folder: str, suite: Path, copies: range) -> None:
    """More spaces with the same words, so that each text is embedded only once."""
    vectors: dict[str, Any] = {}
    real = OnnxEmbedder.embed

    def embed(self: OnnxEmbedder, text: str) -> Any:
        if text not in vectors:
            vectors[text] = real(self, text)
        return vectors[text]

    with patch.object(OnnxEmbedder, "embed", embed), Rehear(folder) as memory:
        for copy in copies:
            memory.record_many(turns_of(suite, copy))
            memory.sync()


def replay(folder: str) -> dict[str, float]:
    with warmed(folder) as memory:
        turns = memory.status().turns
        began = time.perf_counter()
        result = memory.replay(STRICTER)
        seconds = time.perf_counter() - began
        memory.drop(result.generation)
    return {
        "turns": turns,
        "per_second": turns / seconds,
        "differences": len(result.added) + len(result.removed) + len(result.changed),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def apart(step: Callable[..., Any], *arguments: object) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply(step, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 4, 16])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        first = apart(ingest, folder, options.suite)
        print(f"ingest: {first['turns']} turns at {first['per_second']:.0f} a second", flush=True)
        held = 1
        for copies in options.copies:
            apart(fill, folder, options.suite, range(held, held := copies))
            again = apart(replay, folder)
            print(
                f"replay: {again['turns']} turns at {again['per_second']:.0f} a second "
                f"({again['per_second'] / first['per_second']:.1f} times), "
                f"{again['differences']} differences, peak {again['peak_mb']:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
