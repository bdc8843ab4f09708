import json
import signal
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from rehear import AccessError, Rehear
from rehear.cli.main import main
from rehear.http import server
from rehear.http.keys import EVERYTHING, KeyFile
from services.http.serving import service_in_a_process


@pytest.fixture
def run(folder):
    return lambda *words: CliRunner().invoke(main, [*words, "--data", str(folder)])


def test_a_service_from_its_first_key_to_a_clean_stop(run, folder, admin):
    with service_in_a_process(folder, REHEAR_ADMIN_KEY=admin) as (url, process):
        made = json.loads(run("keys", "create", "-s", "ana", "--access", "write", "--json").stdout)
        with Rehear(url, api_key=made["key"]) as memory:
            memory.record("ana", "I teach the cello.")
            run("keys", "revoke", made["id"])
            with pytest.raises(AccessError, match="revoked"):
                memory.brief("ana")
        with Rehear(url, api_key=admin) as memory:
            brief = memory.brief("ana", "cello")
            process.send_signal(signal.SIGTERM)
            assert (process.wait(60), process.stderr.read()) == (0, "")
    with Rehear(folder) as memory:
        assert memory.sql("SELECT id FROM briefs") == [{"id": brief.id}]


def test_a_key_is_shown_once_and_stored_hashed(run, folder):
    secret = run("keys", "create", "-s", "a", "--role", "tool", "--name", "crawler").stdout.strip()
    [listed] = json.loads(run("keys", "list", "--json").stdout)
    assert (listed["access"], listed["spaces"], listed["role"]) == ("read", ["a"], "tool")
    table, file = run("keys", "list").stdout, folder / "keys.json"
    assert "crawler" in table
    assert listed["id"] in secret
    assert secret[-20:] not in table + str(listed) + file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.chmod(0o644)
    run("keys", "revoke", listed["id"])
    assert stat.S_IMODE(file.stat().st_mode) == 0o644


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["create"], "--all-spaces"),
        (["create", "-s", "a", "--all-spaces"], "--all-spaces"),
        (["create", "-s", ""], "spaces"),
        (["create", "-s", "a", "--access", "admin", "--role", "tool"], "cannot have admin"),
        (["revoke", "k_0"], "rehear keys list"),
    ],
)
def test_a_mistaken_key_command_changes_nothing(run, folder, words, advice):
    result = run("keys", *words)
    assert result.exit_code
    assert advice in result.stderr
    assert not (folder / "keys.json").exists()


def test_keys_made_at_once_are_all_kept(tmp_path):
    with ThreadPoolExecutor(8) as makers:
        list(makers.map(lambda _: KeyFile(tmp_path / "keys").create(EVERYTHING), range(16)))
    assert len(KeyFile(tmp_path / "keys").by_digest()) == 16


def test_a_port_in_use_is_explained(run):
    with server.listen("127.0.0.1", 0) as taken:
        result = run("serve", "--port", str(taken.getsockname()[1]))
    assert result.exit_code == 1
    assert "in use; choose another" in result.stderr


def test_the_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[server]" in run("serve").stderr


def test_a_damaged_file_of_keys_names_its_fault(run, folder):
    run("keys", "create", "-s", "a")
    file = folder / "keys.json"
    file.write_text(file.read_text().replace('"read"', '"Read"'))

    assert "keys[0].access" in run("keys", "list").stderr
