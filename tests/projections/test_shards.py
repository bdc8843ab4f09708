import pytest

from rehear import Rehear
from rehear.runtime.folder import Folder
from rehear_projections.recall import projection
from rehear_projections.recall.table import EntryTable
from rehear_streams.runtime.kafka.records import partition_of

SPACES = ["ana", "bo", "cy"]


@pytest.fixture
def memory(memory):
    memory.record_many({"space": name, "text": f"I am {name}.", "id": "t"} for name in SPACES)
    return memory


def tables(folder):
    return set(folder.glob("projections/*/recall/*/*/*.lance"))


def test_an_erasure_rewrites_only_its_own_shard(memory, folder):
    memory.sync()
    before = tables(folder)

    assert memory.erase("bo", turn_id="t").state == "erased"

    assert len(before) == len(tables(folder)) == len(SPACES)
    assert len(before - tables(folder)) == 1


def test_a_crash_between_two_shards_doubles_nothing(memory, folder, monkeypatch, capsys):
    append = EntryTable.append

    def append_and_crash(*arguments):
        append(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(EntryTable, "append", append_and_crash)
        with pytest.raises(KeyboardInterrupt):
            memory.sync()
    memory.sync()

    with Rehear(folder) as other:
        assert [len(other.search(name, f"I am {name}.")) for name in SPACES] == [1, 1, 1]
    assert "rebuilding" not in capsys.readouterr().err


def test_a_small_space_is_read_while_another_process_holds_the_lock(memory, folder):
    with Folder(folder).lock("recall-1").held():
        brief = memory.brief("ana", "I am ana.")

    assert (brief.found, brief.behind, tables(folder)) == (True, False, set())


def test_reading_ones_own_writes_commits_to_lancedb_only_now_and_then(memory, folder, monkeypatch):
    monkeypatch.setattr(projection, "_FEW_TURNS", 3)
    memory.brief("ana", "I am ana.")
    fragments = []
    for number in range(8):
        memory.remember("ana", f"Locker {number}", key="locker")
        assert f"Locker {number}" in memory.brief("ana", "Which locker?").text
        fragments.append(len(list(folder.glob("projections/*/recall/*/*/*.lance/data/*"))))

    assert fragments == [1, 1, 1, 2, 2, 2, 2, 3]


def test_the_spaces_of_one_partition_lie_in_their_share_of_the_tables(folder):
    names = [name for name in map(str, range(200)) if partition_of(name, 12) == 5]
    with Rehear(folder) as memory:
        memory.record_many({"space": name, "text": "Hello there."} for name in names)
        memory.sync()

    assert len(names) > len(tables(folder)) == 4


def test_an_earlier_releases_table_is_replaced_with_a_message(memory, folder, capsys):
    old = Folder(folder).projection("recall", 1) / "entries3-0000000000-0.lance"
    old.mkdir(parents=True)

    assert memory.brief("ana", "I am ana.").found
    assert not old.exists()
    assert "layout of another release" in capsys.readouterr().err
