"""What the speed benchmarks share. It needs only the standard library, so the peers use it too."""

import gzip
import json
import multiprocessing
import os
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

_T = TypeVar("_T")
Row = dict[str, Any]


def read_suite(path: Path, spaces: int | None = None) -> list[Row]:
    """One space a line, with its `space`, `turns` and `questions`."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [json.loads(line) for line in lines][:spaces]


def turns_of(suite: Iterable[Row]) -> list[Row]:
    return [turn | {"space": chat["space"]} for chat in suite for turn in chat["turns"]]


def questions_of(suite: Iterable[Row], most: int) -> list[Row]:
    """Spread evenly over the suite."""
    every = [asked | {"space": chat["space"]} for chat in suite for asked in chat["questions"]]
    return every[:: max(1, len(every) // most)][:most]


def seconds(step: Callable[..., object], *arguments: Any, **named: Any) -> float:
    began = time.perf_counter()
    step(*arguments, **named)
    return time.perf_counter() - began


def milliseconds_each(step: Callable[[_T], object], inputs: Iterable[_T]) -> list[float]:
    return [1000 * seconds(step, each) for each in inputs]


def p95(times: Sequence[float]) -> float:
    return sorted(times)[int(0.95 * len(times))]


def apart(step: Callable[..., _T], *arguments: object) -> _T:
    """In a process of its own, so that no step inherits another's caches or memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(step, *arguments).result()


def peak_megabytes(process: int | str = "self") -> float:
    """Linux only. `getrusage` would count what the parent held when it forked."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def machine() -> str:
    cores, load = os.cpu_count(), os.getloadavg()[0]
    return f"{cores} cores, Python {platform.python_version()}, load average {load:.1f}"


def at_most(name: str, value: float, target: float) -> None:
    _verdict(name, value, f"at most {target:g}", value <= target)


def at_least(name: str, value: float, target: float) -> None:
    _verdict(name, value, f"at least {target:g}", value >= target)


def figure(name: str, value: float, note: str = "") -> None:
    print(f"{name:<58}{value:>10.{2 if value < 100 else 0}f}  {note}".rstrip(), flush=True)


def _verdict(name: str, value: float, target: str, met: bool) -> None:
    figure(name, value, f"{target:<14}{'met' if met else 'MISSED'}")
