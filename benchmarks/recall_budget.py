"""Evidence recall against a brief's budget, as a table and as a plot.

    python benchmarks/recall_budget.py SCORER.py SUITE.jsonl.gz [...] --data FOLDER --plot FILE.svg

The scorer gives `load` and `score`. Keeping the folder saves the next ingest.
"""

import argparse
import math
import runpy
from html import escape
from pathlib import Path

from rehear import Rehear

BUDGETS = (150, 300, 500, 1000, 2000, 4000)
COLOURS = ("#0b6e99", "#c2571a", "#4b7f3a", "#7a4fa3")
WIDTH, HEIGHT, MARGIN = 640, 360, 56
LOWEST = 0.5


def place(budget: int, recall: float) -> tuple[int, int]:
    across = math.log(budget / BUDGETS[0]) / math.log(BUDGETS[-1] / BUDGETS[0])
    down = (1 - max(recall, LOWEST)) / (1 - LOWEST)
    return round(MARGIN + across * (WIDTH - 2 * MARGIN)), round(24 + down * (HEIGHT - 24 - MARGIN))


def label(x: int, y: int, text: str, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def plot(curves: dict[str, list[float]]) -> str:
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for tenth in range(round(10 * LOWEST), 11):
        x, y = place(BUDGETS[0], tenth / 10)
        parts += [f'<path d="M{x} {y}H{WIDTH - MARGIN}" stroke="#ddd"/>']
        parts += [label(x - 10, y + 4, f"{tenth / 10:.1f}", "end")]
    parts += [label(place(b, 1)[0], HEIGHT - MARGIN + 20, f"{b:,}") for b in BUDGETS]
    parts += [label(WIDTH // 2, HEIGHT - 12, "Evidence recall by budget in tokens")]
    for number, (name, recalls) in enumerate(curves.items()):
        colour = COLOURS[number % len(COLOURS)]
        points = [place(*point) for point in zip(BUDGETS, recalls, strict=True)]
        line = " ".join(f"{x},{y}" for x, y in points)
        parts += [f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>']
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in points]
        parts += [label(WIDTH - MARGIN, HEIGHT - MARGIN - 12 - 18 * number, name, "end", colour)]
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return "\n".join([f'<svg {frame} font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer")
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--data", required=True, type=Path)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    scorer = runpy.run_path(args.scorer)
    curves: dict[str, list[float]] = {}
    print("| Suite |", *(f"{budget:,} |" for budget in BUDGETS))
    print("|---" * (1 + len(BUDGETS)) + "|")
    with Rehear(args.data) as memory:
        for path in args.suites:
            name, spaces = path.name.split(".")[0], scorer["load"](path)
            curves[name] = [scorer["score"](memory, spaces, b, False)["score"] for b in BUDGETS]
            print(f"| {name} |", *(f"{recall:.3f} |" for recall in curves[name]), flush=True)
    if args.plot:
        args.plot.write_text(plot(curves))


if __name__ == "__main__":
    main()
