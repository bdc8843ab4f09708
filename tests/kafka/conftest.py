"""One real broker for all of these tests. Each deployment takes a topic prefix of its own."""

import os
import shutil
import sys
import uuid
import warnings
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))

from kafka_cluster import REAL, Deployment, Kafka

from rehear import Rehear
from rehear_streams.kafka.log import KafkaLog


@pytest.fixture(scope="session")
def needs():
    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            message = f"KAFKA TESTS NOT RUN: install {', '.join(missing)}"
            if os.environ.get("CI"):
                pytest.fail(message)
            warnings.warn(message, stacklevel=1)
            pytest.skip(message)

    return check


@pytest.fixture(scope="package")
def kafka(needs, tmp_path_factory):
    needs("java", "mvn")
    with Kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def deployment(kafka, tmp_path):
    """Its topics exist, and nothing runs on it yet."""
    with Deployment(kafka.address, tmp_path, partitions=2) as fresh:
        yield fresh


@pytest.fixture
def open_log(deployment, tmp_path):
    """Opens another empty mirror of the deployment's log."""
    with ExitStack() as opened:
        yield lambda: opened.enter_context(
            closing(
                KafkaLog(
                    tmp_path / f"{uuid.uuid4().hex}.sqlite", deployment.broker, deployment.layout
                )
            )
        )


@pytest.fixture(scope="module")
def running(kafka, tmp_path_factory):
    """A worker and a service, with the hashing embedder, shared by a module's tests."""
    with Deployment(kafka.address, tmp_path_factory.mktemp("running")) as shared:
        worker, service = shared.worker(), shared.service()
        shared.first_worker, shared.first_service = worker.joined(), service.ready()
        yield shared


@pytest.fixture(scope="package")
def memory(kafka, tmp_path_factory):
    with Deployment(kafka.address, tmp_path_factory.mktemp("api"), REAL, 2) as deployment:
        worker, service = deployment.worker(), deployment.service().ready()
        worker.joined()
        with Rehear(service.url) as opened:
            yield opened


@pytest.fixture
def space():
    return f"space-{uuid.uuid4().hex}"
