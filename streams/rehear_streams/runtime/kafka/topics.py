"""Creates missing topics and checks their settings, since Kafka's defaults would lose the log."""

import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple, get_args

from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    InvalidConfigurationError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)

from rehear_streams.deadline import Deadline
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import NotFoundError, StoreError
from rehear_streams.runtime.kafka import topic_settings
from rehear_streams.runtime.kafka.broker import TIMEOUT_SECONDS, Broker, UnreachableError
from rehear_streams.runtime.kafka.partition_reader import read
from rehear_streams.runtime.kafka.records import Note, Partition, Record, Topic, partition_of

DEFAULT_PARTITIONS = 12
BY_SPACE: tuple[Topic, ...] = ("events", "candidates", "decisions", "briefs")
_SPREAD = ("turns", *BY_SPACE)
NOTES, FAILURES, DEAD_LETTERS = (
    Partition("notes", 0),
    Partition("failures", 0),
    Partition("dead-letters", 0),
)
INSTANCES = Partition("instances", 0)

_BROKER_DEFAULTS = {
    "log.cleaner.max.compaction.lag.ms": topic_settings.LAG_MILLISECONDS,
    "log.retention.check.interval.ms": 300_000,
}
_DEFAULT_DELETE_DELAY = 60_000
_REFUSED_SETTINGS = (PolicyViolationError, InvalidConfigurationError)


class _Shape(NamedTuple):
    partitions: int
    copies: int


class Layout(NamedTuple):
    id: str
    """Tells this log from one on another cluster, under another prefix, or recreated."""
    partitions: int
    turn_partitions: int
    only: int | None = None
    """Narrows the topics that are divided by space to this one partition."""

    def partitions_of(self, *topics: Topic) -> list[Partition]:
        held = range(self.partitions) if self.only is None else [self.only]
        numbers = {"turns": range(self.turn_partitions)} | dict.fromkeys(BY_SPACE, held)
        return [Partition(topic, n) for topic in topics for n in numbers.get(topic, [0])]

    def holds(self, space: str) -> bool:
        return self.only is None or self.only == partition_of(space, self.partitions)


def prepare(broker: Broker) -> Layout:
    """Create and check the topics. Safe to run in many processes at once."""
    shapes = _create(broker)
    _check_settings(broker, shapes)
    counts = {topic: shape.partitions for topic, shape in shapes.items()}
    notes = _notes(broker, {"id": secrets.token_hex(6), "partitions": str(counts["events"])})
    first = int(notes["partitions"])
    for topic in BY_SPACE:
        if counts[topic] != first:
            raise StoreError(
                f"{broker.name(topic)} has {counts[topic]} partitions, but this log began with "
                f"{first}, and spaces cannot move between partitions; use a new prefix"
            )
    if broker.settings.partitions not in (None, first):
        raise StoreError(
            f"this log has {first} partitions, not {broker.settings.partitions}, and the number "
            "cannot change; leave the setting out, or use a new prefix"
        )
    return Layout(notes["id"], first, counts["turns"])


def existing(broker: Broker) -> Layout:
    """Like `prepare`, but fails if no topic exists, so that a mistyped prefix makes no new log."""
    if not _shapes(broker):
        raise NotFoundError(
            f"Kafka has no topics named {broker.settings.prefix}.*; check --kafka-prefix"
        )
    return prepare(broker)


def cleaning_times(broker: Broker) -> tuple[float, float]:
    """Seconds until a segment of `turns` can close, and until a trimmed one has been deleted."""
    found = settings_of(broker, ["turns"])["turns"]
    sweep = broker_setting(broker, "log.retention.check.interval.ms")
    delay = int(found.get("file.delete.delay.ms", _DEFAULT_DELETE_DELAY))
    return int(found["segment.ms"]) / 1000, (sweep + delay) / 1000


def broker_setting(broker: Broker, name: str) -> int:
    """A broker setting, or its default if this client may not read the broker's settings."""
    nodes = broker.run(broker.admin.describe_cluster())["brokers"]
    resource = ConfigResource(ConfigResourceType.BROKER, str(nodes[0]["node_id"]), {name: None})
    [answer] = broker.run(broker.admin.describe_configs([resource]))
    values = [entry[1] for entry in answer.resources[0][4] if entry[0] == name and entry[1]]
    return int(values[0]) if values else _BROKER_DEFAULTS[name]


def _create(broker: Broker) -> dict[Topic, _Shape]:
    """Returns each topic's shape, once every partition has a leader."""
    topics: tuple[Topic, ...] = get_args(Topic)
    shapes = _shapes(broker)
    if missing := [topic for topic in topics if topic not in shapes]:
        asked = broker.settings.partitions or DEFAULT_PARTITIONS
        _create_missing(
            broker, missing, shapes["events"].partitions if "events" in shapes else asked
        )
    deadline = Deadline(TIMEOUT_SECONDS)
    while len(shapes) < len(topics):
        if not deadline.left:
            raise UnreachableError("some of Rehear's partitions have no leader; check the brokers")
        time.sleep(0.05)
        shapes = _shapes(broker)
    return shapes


def _create_missing(broker: Broker, topics: list[Topic], partitions: int) -> None:
    """With the preferred settings, or else with those that a managed service allows."""
    brokers = len(broker.run(broker.admin.describe_cluster())["brokers"])
    copies = broker.settings.replication or min(brokers, 3)
    lag = min(
        topic_settings.LAG_MILLISECONDS, broker_setting(broker, "log.cleaner.max.compaction.lag.ms")
    )

    def failures(settings: dict[Topic, dict[str, str]]) -> dict[Topic, tuple[type, str]]:
        ours = {broker.name(topic): topic for topic in settings}
        wanted = [
            NewTopic(name, partitions if topic in _SPREAD else 1, copies, None, settings[topic])
            for name, topic in ours.items()
        ]
        return {
            ours[name]: (for_code(code), why or for_code(code).__name__)
            for name, code, why in broker.run(broker.admin.create_topics(wanted)).topic_errors
            if code and for_code(code) is not TopicAlreadyExistsError
        }

    failed = failures({topic: topic_settings.preferred(topic, copies, lag) for topic in topics})
    if failed and all(kind in _REFUSED_SETTINGS for kind, _ in failed.values()):
        logger.warning(
            "Kafka refused the preferred topic settings, so erasures will take longer",
            why=next(iter(failed.values()))[1],
        )
        failed = failures({topic: topic_settings.managed(topic, copies) for topic in failed})
    for topic, (_, why) in failed.items():
        # The other brokers may still be starting.
        fault = UnreachableError if brokers < copies else StoreError
        raise fault(f"cannot create {broker.name(topic)}: {why}")


def _shapes(broker: Broker) -> dict[Topic, _Shape]:
    ours = {broker.name(topic): topic for topic in get_args(Topic)}
    # Asking for a topic by name would have some brokers create it, with their defaults.
    return {
        ours[found["topic"]]: _Shape(len(parts), min(len(part["replicas"]) for part in parts))
        for found in broker.run(broker.admin.describe_topics())
        if found["topic"] in ours
        and (parts := found["partitions"])
        and all(part["leader"] >= 0 for part in parts)
    }


def settings_of(broker: Broker, topics: Iterable[Topic]) -> dict[Topic, dict[str, str]]:
    ours = {broker.name(topic): topic for topic in topics}
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in ours]
    [answer] = broker.run(broker.admin.describe_configs(resources))
    found = {}
    for code, _, _, name, entries in answer.resources:
        if code:
            raise StoreError(f"cannot read the settings of {name}: {for_code(code).__name__}")
        found[ours[name]] = {entry[0]: entry[1] for entry in entries if entry[1]}
    return found


def _check_settings(broker: Broker, shapes: dict[Topic, _Shape]) -> None:
    for topic, found in settings_of(broker, shapes).items():
        if wanted := topic_settings.corrections(topic, shapes[topic].copies, found):
            name, changes = broker.name(topic), ",".join(map("=".join, wanted.items()))
            raise StoreError(
                f"the topic {name} has settings that could lose records, block them or keep erased "
                f"ones; run kafka-configs.sh --bootstrap-server {broker.settings.servers} --alter "
                f"--topic {name} --add-config {changes}"
            )


def note_record(name: str, value: str) -> Record:
    body = Note(name=name, value=value).model_dump_json().encode()
    return Record(secrets.token_hex(16).encode(), body, b"")


def _notes(broker: Broker, offered: dict[str, str]) -> dict[str, str]:
    """Publish missing notes. A name's first value wins, so that concurrent processes agree."""

    def read_notes() -> dict[str, str]:
        notes: dict[str, str] = {}
        for _, record_range in read(broker, broker.starts([NOTES]), broker.ends([NOTES])):
            for record in record_range.records:
                if record.value and record.label is not None:
                    note = Note.model_validate_json(record.value)
                    notes.setdefault(note.name, note.value)
        return notes

    while lacking := offered.keys() - (notes := read_notes()).keys():
        broker.publish({NOTES: [note_record(name, offered[name]) for name in sorted(lacking)]})
    return notes
