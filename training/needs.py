"""Fits the small network that says which memories a message needs.

It reads the embedding model's vectors, and learns from the `?` lines of the corpus.
"""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rehear_projections.recall.needs import COSINE_WEIGHT, PRIOR
from rehear_streams.domain.candidates import QUOTE_MARK
from rehear_streams.ports import Embedder
from training.corpus import History

_HIDDEN = 256
_WIDTH = 128
_EPOCHS = 40
_LEARNING_RATE = 3e-3
_DROPOUT = 0.2
_HISTORIES_PER_STEP = 8
_NEEDLESS = 30


class Case(NamedTuple):
    """One history's messages against its facts that are still true."""

    messages: Tensor
    facts: Tensor
    needed: Tensor


def cases(histories: Sequence[History], embedder: Embedder) -> list[Case]:
    embed = cache(embedder.embed)
    found, chance = [], random.Random(0)
    # A history in which nothing lasts is a stranger's one-off requests, which need no memory.
    needless = [
        turn.text
        for history in histories
        if history.folder == "scenes" and not history.facts
        for turn in history.turns
        if turn.role == "user"
    ]
    for history in (history for history in histories if history.asks):
        ended = {name for fact in history.facts for name in fact.ends}
        texts: dict[str, str] = {}
        for turn in history.turns:
            for fact in turn.facts:
                text = turn.text[fact.start : fact.end]
                if fact.about and fact.about.casefold() not in text.casefold():
                    text = f"{fact.about}{QUOTE_MARK}{text}"
                if fact.id not in ended and fact.kind != "forget":
                    texts.setdefault(fact.id, text)
        asks = history.asks + [
            (text, []) for text in chance.sample(needless, min(_NEEDLESS, len(needless)))
        ]
        found.append(
            Case(
                torch.tensor(np.array([embed(message) for message, _ in asks])),
                torch.tensor(np.array([embed(text) for text in texts.values()])),
                torch.tensor([[float(name in ids) for name in texts] for _, ids in asks]),
            )
        )
    return found


class Tower(nn.Module):
    """Maps a vector to `_WIDTH` features and, last, a bias of its own."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(dimensions, _HIDDEN), nn.Linear(_HIDDEN, _WIDTH + 1)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, vectors: Tensor) -> Tensor:
        scaled = vectors * vectors.shape[-1] ** 0.5
        return self.second(self.dropout(functional.relu(self.first(self.dropout(scaled)))))


class NeedsNetwork(nn.Module):
    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.message, self.fact = Tower(dimensions), Tower(dimensions)

    def forward(self, messages: Tensor, facts: Tensor) -> Tensor:
        asking, known = self.message(messages), self.fact(facts)
        fit = asking[:, :-1] @ known[:, :-1].T / _WIDTH**0.5
        return fit + COSINE_WEIGHT * messages @ facts.T + asking[:, -1:] + known[:, -1] + PRIOR


def fit(training: Sequence[Case]) -> NeedsNetwork:
    torch.manual_seed(0)
    network = NeedsNetwork(training[0].facts.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=1.5, fused=True)
    steps = [
        batch.tolist()
        for _ in range(_EPOCHS)
        for batch in torch.randperm(len(training)).split(_HISTORIES_PER_STEP)
    ]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, len(steps), pct_start=0.1
    )
    for batch in steps:
        for messages, facts, needed in (training[number] for number in batch):
            logits = network(messages, facts)
            wrong = functional.binary_cross_entropy_with_logits(logits, needed, reduction="sum")
            misranked = -(logits.log_softmax(1) * needed).sum()
            ((wrong + misranked) / 100).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return network.eval()


def export(network: NeedsNetwork, embedder: Embedder, path: Path) -> None:
    weights = {name: w.half().numpy() for name, w in network.state_dict().items()}
    np.savez(path, embedder=embedder.id.fingerprint, **weights)
