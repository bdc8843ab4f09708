from datetime import UTC, datetime

from rehear.operations.shares import Share
from rehear.routing.steps import SentShare
from rehear_projections.recall.hits import Hit
from rehear_projections.recall.merging import Placed
from rehear_projections.recall.quotes import Quote
from rehear_streams.domain.events import Origin
from rehear_streams.text.brief_frame import Section


def test_a_share_is_the_same_after_a_trip_to_another_member():
    now = datetime(2026, 3, 2, tzinfo=UTC)
    quote = Quote("s", "Oslo", 0, 4, Origin(id="t", at=now, recorded_at=now), "user", ["t"], "m_1")
    hit = Hit(quote, Section.MEMORIES, explanation={"words": 0.5}, doubted_by=frozenset({"m_2"}))
    share = Share([hit], [Placed(hit, 1, None)], epoch=7, behind=True)

    arrived = SentShare.model_validate_json(SentShare.of(share).model_dump_json()).share(1)

    assert arrived == share
    assert arrived.core[0].section is Section.MEMORIES
