"""The API tests that every door passes, against a service on Kafka."""

from importlib import import_module
from pathlib import Path

import pytest
from kafka_cluster import REAL, Deployment

from rehear import Rehear


@pytest.fixture(scope="module")
def memory(kafka, tmp_path_factory):
    with Deployment(kafka.address, tmp_path_factory.mktemp("api"), REAL, 2) as deployment:
        worker, service = deployment.worker(), deployment.service().ready()
        worker.joined()
        with Rehear(service.url) as opened:
            yield opened


# A class for each module keeps its own fixtures to its own tests.
for _path in sorted((Path(__file__).parents[1] / "services" / "api").glob("test_*.py")):
    _members = {
        name: staticmethod(value) if name.startswith("test_") else value
        for name, value in vars(import_module(f"services.api.{_path.stem}")).items()
        if name.startswith("test_")
    }
    _name = _path.stem.title().replace("_", "")
    globals()[_name] = type(_name, (), _members)
