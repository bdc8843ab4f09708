"""Recall run in memory, over what a Conversation decided."""

from datetime import timedelta

from conversations import FIRST_DAY
from rehear_projections.recall import queries
from rehear_projections.recall.briefs import compose, four_bytes_each
from rehear_projections.recall.entries import indexed
from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.needs import needs_for
from rehear_projections.recall.query import read_query
from rehear_projections.recall.view import View
from rehear_streams.domain.memories import Viewpoint


def index_of(chat):
    index = SpaceIndex("s")
    index.extend([indexed(*record) for record in chat.records])
    return index


def brief_of(chat, text, budget=1000, now=FIRST_DAY + timedelta(days=400), index=None, asker=None):
    index = index or index_of(chat)
    embedder = chat.models.embedder
    query = read_query(
        text, index.speakers, now, embedder.embed, needs_for(embedder.id.fingerprint)
    )
    view = View(index, Viewpoint(now=now), chat.policy, asker)
    return compose(queries.relevant(view, query, budget), budget, four_bytes_each)
