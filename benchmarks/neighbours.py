"""How long a small write and its brief wait while another space imports turns of 1 MiB."""

import random
import tempfile
import threading
from itertools import count
from pathlib import Path
from statistics import median

from measuring import at_most, figure, machine, seconds

from rehear import Rehear

_SIZE = 1_000_000
_WRITES_PER_SPACE = 10
_numbers = count()


def _prose() -> str:
    chance, lines = random.Random(0), Path(__file__).parent.parent.glob("docs/*/*.md")
    words = [word for page in sorted(lines) for word in page.read_text("utf-8").split()]
    return " ".join(chance.choices(words, k=_SIZE // 4)).encode()[:_SIZE].decode(errors="ignore")


def _small(memory: Rehear) -> float:
    # A space that went on growing would make each write cost more than the usual one.
    space = f"small-{(number := next(_numbers)) // _WRITES_PER_SPACE}"

    def write_and_read() -> None:
        memory.record(space, f"My locker is number {number}.")
        assert not memory.brief(space, "Which locker is mine?").behind

    return seconds(write_and_read)


def _beside_import(memory: Rehear, name: str, text: str) -> None:
    turns = [
        {"space": name, "text": f"{n} {text}", "role": role}
        for n, role in enumerate(["tool", "user"] * 2)
    ]
    usual = median(_small(memory) for _ in range(20))
    importing = threading.Thread(target=lambda: (memory.record_many(turns), memory.sync()))
    importing.start()
    waits = []
    while importing.is_alive():
        waits.append(_small(memory))
    figure(f"{name}: median wait, in usual ones", median(waits) / usual)
    figure(f"{name}: seconds for each turn", sum(waits) / len(turns))
    at_most(f"{name}: longest wait, in usual ones of {1000 * usual:.0f} ms", max(waits) / usual, 30)


def main() -> None:
    print(machine())
    texts = {"prose": _prose(), "tags": "<a <!-- " * (_SIZE // 8), "backticks": "`" * _SIZE}
    with tempfile.TemporaryDirectory() as folder, Rehear(folder, timeout=600) as memory:
        for name, text in texts.items():
            _beside_import(memory, name, text)


if __name__ == "__main__":
    main()
