"""How a service has the workers run a generation that is not live.

An order is a note that names the generation, and for each partition the offset in `events` up to
which it is wanted. The workers' output is the progress, so an order is never marked as done, and
any worker that is given a partition goes on with it. A failure ends it, by a second note.
"""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rehear_streams.domain.errors import ModelError, RehearError
from rehear_streams.domain.log_entries import Stream
from rehear_streams.runtime.kafka.log import KafkaLog

Ends = Mapping[int, int]
"""For each partition, the offset in `events` before which a generation is wanted."""

_ORDERS = "replay/"
_FAILURES = "replay-failed/"


class Order(NamedTuple):
    id: str
    generation: int
    ends: Ends


def place(log: KafkaLog, generation: int) -> Order:
    """Ask for the generation's decisions on all events so far."""
    offsets = log.broker.ends(log.layout.partitions_of("events"))
    order = Order(secrets.token_hex(8), generation, {tp.partition: offsets[tp] for tp in offsets})
    log.note(_ORDERS + order.id, json.dumps([generation, sorted(order.ends.items())]))
    return order


def standing(log: KafkaLog) -> list[Order]:
    """The orders that have not failed."""
    failed = log.store.notes(_FAILURES)
    bodies = {id_: json.loads(body) for id_, body in log.store.notes(_ORDERS).items()}
    return [Order(id_, n, dict(ends)) for id_, (n, ends) in bodies.items() if id_ not in failed]


def combined(orders: Iterable[Order]) -> dict[int, Ends]:
    """How far each generation is wanted."""
    wanted: dict[int, dict[int, int]] = defaultdict(dict)
    for order in orders:
        ends = wanted[order.generation]
        for partition, end in order.ends.items():
            ends[partition] = max(end, ends.get(partition, 0))
    return dict(wanted)


def is_short(log: KafkaLog, stream: Stream, generation: int, space: str, ends: Ends) -> bool:
    """Whether the stream lacks an ordered event of the space. A position is an offset."""
    end = ends.get(log.partition_for("events", space).partition, 0)
    done = log.store.head(stream, space, generation)
    if (last := log.store.head("events", space)) < end:
        return done < last
    return any(position < end for position, _ in log.store.bare_events(space, done, 1))


def fail(log: KafkaLog, stream: Stream, generation: int, space: str, error: RehearError) -> None:
    """End the orders that this space holds up, so that nobody pays for a model that is failing."""
    for order in standing(log):
        if order.generation == generation and is_short(log, stream, generation, space, order.ends):
            log.note(_FAILURES + order.id, json.dumps([isinstance(error, ModelError), str(error)]))


def failure_of(log: KafkaLog, order: Order) -> RehearError | None:
    if not (noted := log.store.note(_FAILURES + order.id)):
        return None
    of_a_model, message = json.loads(noted)
    kind = ModelError if of_a_model else RehearError
    return kind(
        f"a worker gave up on generation {order.generation}; ask again to resume: {message}"
    )
