"""Times one peer, without its LLM, and prints JSON. speed.py runs it in the peers' environment."""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from measuring import Row, milliseconds_each, questions_of, read_suite, turns_of

_QUIET = {
    "MEM0_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}
_MODEL = "local/minilm"
_DIMENSIONS = 384
_RESULTS = 20
"""mem0's default, and about what a brief of 1,000 tokens holds."""


class Peer(NamedTuple):
    add: Callable[[Row], object]
    search: Callable[[Row], list[Any]]


def _text(turn: Row) -> str:
    return f"{turn['speaker']}: {turn['text']}" if turn.get("speaker") else turn["text"]


def _minilm(model: Path) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        _MODEL,
        PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=_MODEL),
        dim=_DIMENSIONS,
        model_file="onnx/model_quantized.onnx",
    )
    return TextEmbedding(_MODEL, specific_model_path=str(model))


def mem0(folder: Path, model: Path, stop_words: set[str]) -> Peer:
    from unittest.mock import patch

    from fastembed.sparse.bm25 import Bm25
    from mem0 import Memory

    store = {"path": str(folder / "qdrant"), "embedding_model_dims": _DIMENSIONS, "on_disk": True}
    config = {
        "vector_store": {"provider": "qdrant", "config": store},
        "embedder": {"provider": "fastembed", "config": {"embedding_dims": _DIMENSIONS}},
        "llm": {"provider": "openai", "config": {"api_key": "never used"}},
        "history_db_path": str(folder / "history.db"),
    }
    # mem0 has no setting for a model in a local folder, nor for BM25 without a download.
    with patch("mem0.embeddings.fastembed.TextEmbedding", return_value=_minilm(model)):
        memory = Memory.from_config(config)
    keywords = Bm25("Qdrant/bm25", specific_model_path=str(folder), stopwords=stop_words)
    memory.vector_store._bm25_encoder = keywords

    def add(turn: Row) -> None:
        memory.add(_text(turn), user_id=turn["space"], infer=False)

    def search(asked: Row) -> list[Any]:
        space = {"user_id": asked["space"]}
        return memory.search(asked["query"], filters=space, top_k=_RESULTS)["results"]

    add({"space": "probe", "text": "Keywords are on."})
    if not memory.vector_store.keyword_search("keywords", filters={"user_id": "probe"}):
        raise SystemExit("mem0's BM25 is off, so the comparison would not be the stated one")
    return Peer(add, search)


def langgraph(_folder: Path, model: Path, _stop_words: set[str]) -> Peer:
    from langgraph.store.memory import InMemoryStore

    minilm = _minilm(model)

    def embed(texts: list[str]) -> list[list[float]]:
        return [vector.tolist() for vector in minilm.embed(texts)]

    store = InMemoryStore(index={"dims": _DIMENSIONS, "embed": embed, "fields": ["text"]})
    return Peer(
        lambda turn: store.put((turn["space"],), turn["id"], {"text": _text(turn)}),
        lambda asked: store.search((asked["space"],), query=asked["query"], limit=_RESULTS),
    )


def main() -> None:
    peers = {"mem0": mem0, "langgraph": langgraph}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--stop-words", nargs="+", required=True)
    parser.add_argument("--spaces", type=int, required=True)
    parser.add_argument("--questions", type=int, required=True)
    options = parser.parse_args()
    suite = read_suite(options.suite, options.spaces)
    questions = questions_of(suite, options.questions)
    with tempfile.TemporaryDirectory() as folder:
        # Before a peer's first import, which is when it reads them.
        os.environ.update(_QUIET, MEM0_DIR=folder)
        peer = peers[options.peer](Path(folder), options.model, set(options.stop_words))
        peer.add({"space": "warm", "id": "warm", "text": "The stores are open."})
        adds = milliseconds_each(peer.add, turns_of(suite))
        if not peer.search(questions[0]):
            raise SystemExit(f"{options.peer} found nothing, so its time would mean nothing")
        searches = milliseconds_each(peer.search, questions)
    rate = 1000 * len(adds) / sum(adds)
    print(json.dumps({"ingest": rate, "add": median(adds), "search": median(searches)}))


if __name__ == "__main__":
    main()
