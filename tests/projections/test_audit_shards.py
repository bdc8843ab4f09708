"""The audit's older rows lie in Parquet files, a shard of the spaces to each."""

import shutil

import pyarrow.parquet as pq
import pytest

from rehear import Rehear
from rehear_projections.audit import shards

SPACES = [f"farm {number}" for number in range(4)]
EVERYTHING = """SELECT t::TEXT FROM turns t UNION ALL SELECT m::TEXT FROM memories m
    UNION ALL SELECT p::TEXT FROM provenance p UNION ALL SELECT b::TEXT FROM briefs b ORDER BY 1"""


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharded")
    with pytest.MonkeyPatch.context() as patch, Rehear(folder) as memory:
        patch.setattr(shards, "_RECENT_ROWS", 0)
        for word in ("bees", "zorblaxia"):
            for space in SPACES:
                memory.remember(space, f"{word} of {space}", key="stock")
            memory.brief(SPACES[0], f"{word} of {SPACES[0]}")
            memory.sync()
        patch.undo()
        memory.remember(SPACES[1], "a recent row", key="note")
    return folder


@pytest.fixture
def folder(sharded, tmp_path):
    """A copy, under a name that DuckDB could take for a pattern or a partition."""
    return shutil.copytree(sharded, tmp_path / "it's [a] copy*" / "space=x")


def files(folder):
    return set(folder.glob("projections/1/audit/shards/*"))


def holding(folder, words):
    paths = {path: pq.ParquetFile(path).read().to_pylist() for path in files(folder)}
    return {path.name.partition("-")[0] for path, rows in paths.items() if words in str(rows)}


def test_shards_answer_as_one_file_does(memory, folder, capfd):
    before = files(folder)
    from_shards = memory.sql(EVERYTHING)
    assert files(folder) == before
    assert "rebuilding" not in capfd.readouterr().err

    shutil.rmtree(folder / "projections")

    assert memory.sql(EVERYTHING) == from_shards
    assert before
    assert not files(folder)


def test_an_erasure_rewrites_only_its_own_shard(memory, folder, sharded):
    before, words = files(folder), f"zorblaxia of {SPACES[0]}"
    assert holding(folder, words) == {"events", "decisions", "briefs"}
    [listed] = [path for path in before if path.name.startswith("briefs")]
    shutil.copy(listed, listed.with_name("left-by-a-crash.parquet"))

    receipt = memory.erase(SPACES[0], memory_id=memory.fact(SPACES[0], "stock").id)

    assert receipt.state == "erased"
    assert holding(folder, words) == set()
    assert len({path.name.split("-")[1] for path in before ^ files(folder)}) == 1
    assert len(before & files(folder)) >= 6
    assert memory.sql("SELECT count(*) AS n FROM turns") == [{"n": 2 * len(SPACES)}]
    assert holding(sharded, words)


def test_a_lost_shard_is_rebuilt(memory, folder):
    for path in files(folder):
        path.unlink()

    assert memory.sql("SELECT count(*) AS n FROM turns") == [{"n": 2 * len(SPACES) + 1}]
