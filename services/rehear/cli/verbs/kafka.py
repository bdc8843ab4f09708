"""Verbs for a deployment on Kafka, and the flags that name one."""

import os
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import click

from rehear.cli.command import options
from rehear_streams.errors import RehearError
from rehear_streams.kafka.settings import KafkaSettings

kafka_options = options(
    click.option("--kafka", metavar="HOST:PORT", help="The brokers.  [env: REHEAR_KAFKA]"),
    click.option(
        "--kafka-prefix",
        metavar="NAME",
        help="Begins each topic's name.  [env: REHEAR_KAFKA_PREFIX; default: rehear]",
    ),
    click.option(
        "--kafka-partitions",
        type=int,
        help="For new topics; it cannot change.  [env: REHEAR_KAFKA_PARTITIONS; default: 12]",
    ),
    click.option(
        "--kafka-replication",
        type=int,
        help="For new topics.  [env: REHEAR_KAFKA_REPLICATION; default: up to 3]",
    ),
)


def kafka_settings(flags: Mapping[str, Any]) -> KafkaSettings | None:
    """From a verb's flags, of which the others are ignored. None when no broker is named."""
    ours = {k: v for k, v in flags.items() if k.startswith("kafka") and v is not None}
    if ours or os.environ.get("REHEAR_KAFKA"):
        return _required(ours)
    return None


def _required(flags: Mapping[str, Any]) -> KafkaSettings:
    if not (find_spec("aiokafka") and find_spec("faust")):
        raise RehearError('Kafka support is not installed; run pip install ".[kafka]" in a clone')
    return KafkaSettings.load(**flags)
