import random
import shutil

import pytest

from rehear import Rehear
from rehear_projections.recall import projection

ANIMALS = ["bees", "goats", "hens", "carp", "geese", "mules"]


def answers(folder):
    with Rehear(folder) as memory:
        return (
            [memory.search(space, "What do I keep?", as_of="2100-01-01") for space in "ab"],
            memory.memories("a"),
            memory.sql("FROM provenance JOIN turns ON id = turn_id ORDER BY ALL"),
        )


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with Rehear(folder) as memory:
        for number, animal in enumerate(ANIMALS):
            memory.record("ab"[number % 2], f"I keep {animal}.")
            memory.sync()
    expected = answers(folder)
    assert [len(items) for items in expected[0]] == [3, 3]
    return folder, expected


def delete(path):
    shutil.rmtree(path)


def empty(path):
    path.write_bytes(b"")


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def scramble(path):
    path.write_bytes(random.Random(1).randbytes(path.stat().st_size))


def scramble_past_the_headers(path):
    content = path.read_bytes()
    path.write_bytes(content[:12288] + random.Random(1).randbytes(len(content) - 12288))


def change_a_word(path):
    assert b"keep" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"keep", b"sell"))


@pytest.mark.parametrize(
    ("files", "harm"),
    [
        ("projections", delete),
        ("**/*.lance/data", delete),
        ("**/*.lance/_versions", delete),
        ("**/data/*.lance", halve),
        ("**/data/*.lance", change_a_word),
        ("**/progress.json", halve),
        ("**/*.manifest", empty),
        ("**/*.manifest", scramble),
        ("**/*.duckdb", empty),
        ("**/*.duckdb", halve),
        ("**/*.duckdb", scramble_past_the_headers),
    ],
)
def test_a_damaged_projection_is_rebuilt(sound, folder, files, harm):
    shutil.copytree(sound[0], folder)
    harmed = list(folder.glob(files))
    for path in harmed:
        harm(path)

    assert harmed
    assert answers(folder) == sound[1]


def test_projections_deleted_under_an_open_memory_are_rebuilt(memory, folder):
    memory.record("a", "I keep bees.")
    memory.sync()
    assert len(memory.memories("a")) == 1
    shutil.rmtree(folder / "projections")
    memory.record("a", "I keep goats.")

    assert len(memory.memories("a")) == 2
    assert memory.sql("SELECT count(*) AS n FROM memories") == [{"n": 2}]


def test_projections_newer_than_a_restored_log_are_rebuilt(folder, tmp_path):
    def record(text):
        with Rehear(folder) as memory:
            memory.record("a", text)
            memory.sync()

    record("I keep bees.")
    shutil.copy(folder / "log.sqlite", tmp_path / "backup")
    record("I keep goats.")
    shutil.copy(tmp_path / "backup", folder / "log.sqlite")
    record("I keep hens.")

    with Rehear(folder) as memory:
        assert [m.text for m in memory.memories("a")] == ["I keep bees.", "I keep hens."]
        assert memory.sql("FROM turns WHERE text LIKE '%goats%'") == []


def test_many_small_writes_are_compacted_and_lose_nothing(memory, folder, capsys, monkeypatch):
    monkeypatch.setattr(projection, "_FEW_TURNS", 0)
    for number in range(40):
        memory.remember("a", f"value {number}", key=f"key {number}")

    [table] = folder.glob("projections/*/recall/*/*/*.lance")
    with Rehear(folder) as other:
        assert len(other.memories("a")) == 40
    assert (table / "_indices").exists()
    assert "rebuilding" not in capsys.readouterr().err
