"""An erased marker is looked for in each store: by reading it, and in its files' bytes."""

import shutil
import sqlite3
from contextlib import closing

import duckdb
import lancedb
import pytest

from rehear import ModelError, Rehear
from rehear.operations.unit_of_work import UnitOfWork
from rehear_projections.audit.projection import Audit
from rehear_projections.recall.projection import Recall
from rehear_streams.runtime.store.compression import unpacked
from rehear_streams.runtime.store.revisions import Revisions

MARKER = "zorblaxia"
EVERY_STORE = {"events", "candidates", "decisions", "briefs", "log.sqlite"} | {
    f"{kind}{generation}" for kind in ("recall", "audit") for generation in (1, 2)
}


def stores_holding(folder):
    found = set()
    with closing(sqlite3.connect(folder / "log.sqlite")) as log:
        log.create_function("unpacked", 1, unpacked)
        for (table,) in log.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            columns = "unpacked(body)" if table in ("candidates", "decisions") else "*"
            if MARKER in str(log.execute(f"SELECT {columns} FROM {table}").fetchall()):
                found.add(table)
    for path in folder.glob("projections/*/recall/**/*.lance/_versions"):
        table = lancedb.connect(path.parents[1]).open_table(path.parent.stem)
        for version in table.list_versions():
            table.checkout(version["version"])
            if MARKER in str(table.to_arrow().drop_columns("vector").to_pylist()):
                found.add(f"recall{path.relative_to(folder).parts[1]}")
    for path in folder.glob("projections/*/audit/*.duckdb"):
        with duckdb.connect(path, read_only=True) as db:
            for table in ("events", "decisions", "briefs"):
                if MARKER in str(db.sql(f"FROM store.{table}").fetchall()):
                    found.add(f"audit{path.relative_to(folder).parts[1]}")
    for path in folder.rglob("*"):
        if path.is_file() and MARKER.encode() in path.read_bytes():
            first, *rest = path.relative_to(folder).parts
            found.add(rest[1] + rest[0] if rest else first.removesuffix("-wal"))
    return found


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    with Rehear(folder) as memory:
        memory.record_many({"space": "b", "text": f"I own the parcel x{n}."} for n in range(60))
        memory.record("a", "I keep bees.", id="first")
        memory.brief("a", f"Is my diagnosis {MARKER}?")
        asked = {"id": "t", "session": "clinic", "speaker": MARKER, "metadata": {"x": MARKER}}
        memory.record("a", f"Is my diagnosis {MARKER}?", **asked)
        memory.record("a", f"Other words about {MARKER} under the same id.", id="t")
        memory.record("a", f"Do you have {MARKER}?", id="q", session="clinic", role="assistant")
        memory.record("a", "Yes.", id="answer", session="clinic")
        memory.record("a", "I sell jam.", id="last")
        assert any(MARKER in kept.text for kept in memory.memories("a"))
        memory.brief("a", "my diagnosis")
        memory.sync()
        memory.replay()
    assert stores_holding(folder) == EVERY_STORE
    return folder


@pytest.fixture
def memory(marked, folder):
    shutil.copytree(marked, folder)
    with Rehear(folder) as opened:
        yield opened


@pytest.mark.parametrize(
    "erasures",
    [[{"turn_id": "t"}, {"turn_id": "q"}], [{"session": "clinic"}], [{"everything": True}]],
)
def test_a_marker_in_every_store_is_then_in_none(memory, folder, erasures):
    receipts = [memory.erase("a", **which) for which in erasures]

    assert stores_holding(folder) == set()
    assert [(r.state, len(r.stores)) for r in receipts] == [("erased", 5)] * len(erasures)
    memory.promote(memory.replay().generation)
    memory.sync()
    assert stores_holding(folder) == set()
    assert len(memory.memories("b", status=None)) == 60


def test_another_process_drops_what_it_had_cached(memory, folder, capsys):
    with Rehear(folder) as other:
        assert MARKER in other.brief("a", "my diagnosis").text

        memory.erase("a", session="clinic")

        assert MARKER not in other.brief("a", "my diagnosis").text
        assert [kept.text for kept in other.memories("a")] == ["I keep bees.", "I sell jam."]
    assert stores_holding(folder) == set()
    assert "rebuilding" not in capsys.readouterr().err


class Crash(BaseException):
    pass


def crash(*_):
    raise Crash


@pytest.mark.parametrize(
    "step", [(UnitOfWork, "purge_projections"), (Audit, "purge"), (Revisions, "purge")]
)
def test_the_next_read_finishes_an_erasure_that_was_cut_short(memory, folder, monkeypatch, step):
    with monkeypatch.context() as patch:
        patch.setattr(*step, crash)
        with pytest.raises(Crash):
            memory.erase("a", session="clinic")

    with Rehear(folder) as next_process:
        assert next_process.brief("b", "parcel x7").found

    assert stores_holding(folder) == set()


def test_verify_reads_the_stores_and_does_not_take_them_on_trust(
    memory, marked, folder, monkeypatch
):
    receipt = memory.erase("a", session="clinic")
    shutil.rmtree(folder / "projections" / "2")
    shutil.copytree(marked / "projections" / "2", folder / "projections" / "2")

    with monkeypatch.context() as patch:
        for store in (Recall, Audit):
            patch.setattr(store, "purge", lambda *_: None)
        unmended = memory.verify("a", receipt.id)

    pending = [store.store for store in unmended.stores if store.state == "pending"]
    assert (unmended.state, pending) == ("pending", ["recall, generation 2", "audit, generation 2"])
    assert memory.verify("a", receipt.id).state == "erased"
    assert stores_holding(folder) == set()


def test_a_turn_is_erased_while_the_model_is_failing(folder, tmp_path):
    with Rehear(folder, model=tmp_path / "missing") as broken:
        broken.record("a", f"I have {MARKER}.", id="t")
        with pytest.raises(ModelError):
            broken.sync()

        assert broken.erase("a", turn_id="t").state == "erased"

    assert stores_holding(folder) == set()
