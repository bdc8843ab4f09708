import os

import pytest
from hypothesis import HealthCheck, settings

from commandline import CommandLine
from rehear import Rehear

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_own_memory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("REHEAR_")]:
            if name != "REHEAR_MODEL":
                patch.delenv(name)
        patch.setenv("REHEAR_DATA", str(tmp_path_factory.mktemp("default")))
        yield


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "memory"


@pytest.fixture
def memory(folder):
    with Rehear(folder) as opened:
        yield opened


@pytest.fixture
def rehear(folder):
    return CommandLine(folder)
