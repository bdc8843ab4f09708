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
from rehear.http.key_stores import KeyFile, Keys
from rehear.http.keys import EVERYTHING
from rehear.settings import Settings
from services.http.serving import service_in_a_process


@pytest.fixture
def run(folder):
    return lambda *words: CliRunner().invoke(main, [*words, "--data", str(folder)])


@pytest.mark.slow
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
        (["create", "-s", "acme:*"], "--space-prefix acme:"),
        (["create", "--space-prefix", "acme:*"], "not a wildcard"),
        (["create", "--space-prefix", ""], "space_prefixes"),
        (["create", "--space-prefix", "a", "--all-spaces"], "--all-spaces"),
        (["create", "-s", "a", "--rate-limit", "0"], "rate_limit"),
        (["create", "-s", "a", "--space-quota", "-1"], "space_quota"),
        (["create", "-s", "a", "--access", "admin", "--role", "tool"], "cannot have admin"),
        (["revoke", "k_0"], "rehear keys list"),
    ],
)
def test_a_mistaken_key_command_changes_nothing(run, folder, words, advice):
    result = run("keys", *words)
    assert result.exit_code
    assert advice in result.stderr
    assert not folder.exists()


def test_keys_made_at_once_are_all_kept(tmp_path):
    files = [KeyFile(tmp_path / "keys") for _ in range(16)]
    with ThreadPoolExecutor(8) as makers:
        list(makers.map(lambda file: Keys(file).create(EVERYTHING), files))
    assert len(files[0].all()) == 16


def test_a_key_is_listed_with_its_prefixes_and_limits(run):
    run("keys", "create", "--space-prefix", "acme:", "--rate-limit", "60", "--space-quota", "9")
    [listed] = json.loads(run("keys", "list", "--json").stdout)
    limits = [listed[field] for field in ("spaces", "space_prefixes", "rate_limit", "space_quota")]
    assert limits == [[], ["acme:"], 60, 9]
    table = run("keys", "list").stdout
    assert ("acme:" in table, "(all)" in table) == (True, False)


def test_a_key_is_listed_and_revoked_after_its_file_is_lost(run, folder):
    made = json.loads(run("keys", "create", "-s", "a", "--json").stdout)
    (folder / "keys.json").unlink()
    assert run("keys", "revoke", made["id"]).exit_code == 0
    (folder / "keys.json").unlink()
    [listed] = json.loads(run("keys", "list", "--json").stdout)
    assert (listed["id"], bool(listed["revoked_at"])) == (made["id"], True)


def test_a_key_for_another_services_file_does_not_lock_the_default_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("REHEAR_DATA")
    for variable in "HOME", "XDG_DATA_HOME":
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    made = CliRunner().invoke(main, ["keys", "create", "-s", "a", "--keys", str(tmp_path / "keys")])
    assert (made.exit_code, len(KeyFile(tmp_path / "keys").all())) == (0, 1)
    assert not Settings.load().data.expanduser().exists()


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
