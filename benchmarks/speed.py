"""Rehear beside mem0, LangGraph and the bare embedder, on one model. `make bench` runs it."""

import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from measuring import (
    Row,
    apart,
    at_least,
    at_most,
    figure,
    machine,
    milliseconds_each,
    questions_of,
    read_suite,
    seconds,
    turns_of,
)

from rehear import Rehear
from rehear.runtime.folder import Folder
from rehear_streams.domain.chains import FIRST_GENERATION, START
from rehear_streams.models.onnx_embedder import DEFAULT_MODEL, OnnxEmbedder, model_files
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.stages.extract import searchable
from rehear_streams.text.lexicon import FUNCTION_WORDS

_SINGLE_RECORDS = 300
_FILTER = {"role": "user", "since": "2000-01-01"}
"""It lets everything through, which leaves the most to rank."""


def rehear(folder: str, turns: list[Row], questions: list[Row]) -> Row:
    with Rehear(folder, model=DEFAULT_MODEL) as memory:
        memory.record("warm", "The stores are open.")
        memory.sync()
        ingest = seconds(memory.record_many, turns) + seconds(memory.sync)

        def brief(asked: Row, **options: object) -> None:
            memory.brief(asked["space"], asked["query"], as_of=asked.get("as_of"), **options)

        spaces = sorted({asked["space"] for asked in questions})
        for space in spaces:
            memory.brief(space, "Is this space warm?")
        briefs = milliseconds_each(brief, questions)
        # In turn for each question, so that a drift in the machine's speed falls on each alike.
        again: dict[str, list[float]] = {"plain": [], "filtered": [], "two spaces": []}
        for asked in questions:
            other = spaces[spaces.index(asked["space"]) - 1]
            options = ({}, {"where": _FILTER}, {"also": [other]})
            for times, each in zip(again.values(), options, strict=True):
                times.append(seconds(brief, asked, **each))
        ratios = {name: median(times) / median(again["plain"]) for name, times in again.items()}
        singles = [turn | {"space": "singles", "id": None} for turn in turns[:_SINGLE_RECORDS]]
        records = milliseconds_each(lambda turn: memory.record(**turn), singles)
    return {
        "ingest": len(turns) / ingest,
        "add": median(records),
        "search": median(briefs),
    } | ratios


def embedded_texts(folder: str, spaces: list[str]) -> list[str]:
    """The sentences and claims that ingest gave to the model."""
    log, texts = SqliteLog(Folder(Path(folder)).log), []
    for space in spaces:
        position = START
        while batch := log.store.candidates(space, FIRST_GENERATION, position, 1000):
            for turn in batch:
                said = {p.vector: turn.event.text[p.start : p.end] for p in turn.passages}
                said |= {claim.vector: searchable(claim) for claim in turn.claims}
                texts += (text for vector, text in said.items() if vector is not None)
            position = batch[-1].position
    log.close()
    return texts


def bare(turns: list[Row], texts: list[str], questions: list[Row]) -> Row:
    embed = OnnxEmbedder().embed
    embed("warm")
    with ThreadPoolExecutor(os.cpu_count()) as threads:

        def rate(given: list[str]) -> float:
            return len(turns) / seconds(lambda: list(threads.map(embed, given)))

        rates = {"whole": rate([turn["text"] for turn in turns]), "same": rate(texts)}
    return rates | {"query": median(milliseconds_each(embed, (q["query"] for q in questions)))}


def peer(name: str, options: argparse.Namespace, spaces: int) -> Row:
    from huggingface_hub import hf_hub_download

    model = model_files(DEFAULT_MODEL)[1].parent
    # fastembed reads these beside the two files that Rehear needs.
    for file in ("config.json", "tokenizer_config.json", "special_tokens_map.json"):
        hf_hub_download(DEFAULT_MODEL, file, revision=model.name)
    command = [options.peers, Path(__file__).with_name("peers.py"), name, options.suite]
    command += ["--model", model, f"--spaces={spaces}", f"--questions={options.questions}"]
    command += ["--stop-words", *sorted(FUNCTION_WORDS)]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def shown(name: str, times: Row) -> Row:
    print(f"{name:<14}{times['ingest']:>16.1f}{times['add']:>16.2f}{times['search']:>16.2f}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--peers", required=True, help="a Python that has peers.lock installed")
    parser.add_argument("--spaces", type=int, help="only the suite's first so many")
    parser.add_argument("--questions", type=int, default=150)
    options = parser.parse_args()
    suite = read_suite(options.suite, options.spaces)
    turns, questions = turns_of(suite), questions_of(suite, options.questions)
    print(f"{len(turns)} turns, {len(questions)} questions; {machine()}\n")
    print(f"{'':<14}{'ingest, turns/s':>16}{'one add, ms':>16}{'search, ms':>16}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        first = apart(rehear, folder, turns, questions)
        texts = embedded_texts(folder, [chat["space"] for chat in suite])
    floor = apart(bare, turns, texts, questions)
    mem0 = shown("mem0", peer("mem0", options, len(suite)))
    langgraph = shown("LangGraph", peer("langgraph", options, len(suite)))
    # A shared machine's speed drifts, so Rehear is timed on both sides of the others.
    with tempfile.TemporaryDirectory() as folder:
        last = apart(rehear, folder, turns, questions)
    shown("Rehear, first", first)
    shown("Rehear, last", last)
    ours = shown("Rehear, mean", {name: (first[name] + last[name]) / 2 for name in first})
    print()
    figure("bare embedder, one query, ms", floor["query"])
    figure(f"bare embedder, the {len(texts)} texts of ingest, turns/s", floor["same"])
    figure("bare embedder, each turn as one text, turns/s", floor["whole"])
    print()
    at_most("brief / mem0's search", ours["search"] / mem0["search"], 0.1)
    at_most("brief / LangGraph's search", ours["search"] / langgraph["search"], 1)
    at_most("brief with a filter / a plain one", ours["filtered"], 2)
    at_most("brief of two spaces / a plain one", ours["two spaces"], 2)
    figure("brief / embedding the query", ours["search"] / floor["query"])
    at_least("ingest / mem0's", ours["ingest"] / mem0["ingest"], 0.7)
    figure("ingest / bare embedder, the same texts", ours["ingest"] / floor["same"])
    figure("ingest / bare embedder, each turn as one text", ours["ingest"] / floor["whole"])
    at_most("record / mem0's add", ours["add"] / mem0["add"], 0.1)
    print(f"\nAt the end: {machine()}")


if __name__ == "__main__":
    main()
