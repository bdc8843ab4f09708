"""The hook as Claude Code runs it: a process, with the command that `install` wrote."""

import fcntl
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from pathlib import Path

import pytest

from rehear.assistants import hook
from rehear.assistants.setup import Setup
from services.agents.transcripts import Transcript
from services.files import samples
from services.http.serving import eventually


class Hooks:
    def __init__(self, command, folder):
        self.command, self.folder = command, Setup(str(folder)).folder

    def run(self, stdin, *extra, **variables):
        return subprocess.run(
            shlex.join([*shlex.split(self.command), *extra]),
            shell=True,
            input=stdin,
            capture_output=True,
            env=os.environ | variables,
            timeout=60,
            check=True,
        )

    def fire(self, name, project, transcript=None, env=None, **fields):
        event = {"hook_event_name": name, "cwd": str(project), **fields}
        if transcript:
            event |= {"session_id": transcript.session, "transcript_path": str(transcript.path)}
        done = self.run(json.dumps(event).encode(), **(env or {}))
        return json.loads(done.stdout or "{}")

    def context(self, name, *where, **fields):
        """A busy machine can miss the hook's time limit, so it is tried until it answers."""
        answers = []
        eventually(lambda: answers.append(self.fire(name, *where, **fields)) or answers[-1])
        assert answers[-1]["hookSpecificOutput"]["hookEventName"] == name
        return answers[-1]["hookSpecificOutput"]["additionalContext"]

    def service(self):
        """The id of the process that holds the lock, if one does."""
        with suppress(FileNotFoundError), (self.folder / "service.lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(lock.read() or 0)
        return None


@pytest.fixture
def folder(tmp_path):
    """Too long for a socket's address."""
    return tmp_path / ("a memory " * 12).strip()


@pytest.fixture
def hooks(rehear, home, folder):
    rehear("install", "claude-code", "--yes")
    [group] = json.loads((home / ".claude/settings.json").read_text())["hooks"]["Stop"]
    installed = Hooks(group["hooks"][0]["command"], folder)
    yield installed
    if (pid := installed.service()) and pid != os.getpid():
        os.kill(pid, signal.SIGKILL)


@pytest.fixture
def service_starts(tmp_path, monkeypatch):
    """Hooks now run a copy of the code, and each service that they start notes its id here."""
    started = tmp_path / "started"
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'rehear.assistants.service' in sys.orig_argv:\n"
        f"    print(os.getpid(), file=open({str(started)!r}, 'a'), flush=True)\n"
    )
    shutil.copytree(Path(hook.__file__).parents[1], tmp_path / "rehear")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    return lambda: [int(pid) for pid in started.read_text().split()]


@pytest.mark.slow
def test_one_private_service_briefs_every_session_until_it_is_outdated_or_idle(
    hooks, memory, tmp_path, service_starts
):
    """One story, because each start of the service costs seconds."""
    shop, blog = tmp_path / "shop", tmp_path / "blog"
    first, second = Transcript(tmp_path), Transcript(tmp_path)
    hooks.folder.mkdir(parents=True, mode=0o777)
    (hooks.folder / "service.sock").write_text("left by one that was killed")
    first.add("user", "We use Vitest for our tests. I prefer short answers.")
    first.add("assistant", "Understood.")
    assert hooks.fire("Stop", shop, first) == {}
    eventually(lambda: len(memory.memories(f"project:{shop}")) == 2)

    with ThreadPoolExecutor(3) as threads:
        told = threads.map(lambda _: hooks.context("SessionStart", shop), range(3))
        assert all("Vitest" in text for text in told)
    assert service_starts() == [hooks.service()]
    assert hooks.folder.stat().st_mode & 0o777 == 0o700
    assert (hooks.folder / "service.sock").stat().st_mode & 0o777 == 0o600

    prompt = "Which tests do we use, and are they flaky?"
    second.add("user", prompt)
    answering = hooks.context("UserPromptSubmit", shop, second, prompt=prompt)
    compacted = hooks.context("SessionStart", shop, second, source="compact")
    assert "Vitest" in answering
    assert "Vitest" in compacted
    assert "flaky" not in answering + compacted
    hooks.fire("SessionEnd", shop, second)
    eventually(lambda: memory.status().turns == 3)

    (tmp_path / "rehear" / "added_by_an_upgrade.py").touch()
    variables = {"CLAUDE_PROJECT_DIR": str(blog), "REHEAR_IDLE_SECONDS": "0.1"}
    elsewhere = hooks.context("SessionStart", shop, env=variables)
    assert "short answers" in elsewhere
    assert "Vitest" not in elsewhere
    assert len(service_starts()) > 1
    eventually(lambda: hooks.service() is None)


@pytest.mark.slow
def test_what_one_assistant_heard_briefs_the_others(hooks, rehear, home, folder, memory, tmp_path):
    def installed(name, file, event):
        rehear("install", name, "--yes")
        [item] = json.loads((home / file).read_text())["hooks"][event]
        return Hooks(item.get("hooks", [item])[0]["command"], folder)

    codex = installed("codex", ".codex/hooks.json", "Stop")
    cursor = installed("cursor", ".cursor/hooks.json", "sessionStart")
    gemini = installed("gemini-cli", ".gemini/settings.json", "AfterAgent")
    shop, rollout, chat = tmp_path / "shop", Transcript(tmp_path), Transcript(tmp_path)
    rollout.write(
        samples.json_lines(samples.codex_header(), samples.codex_item("user", "I live in Leeds."))
    )
    prompt = samples.gemini_message("1", "user", [{"text": "I keep bees."}])
    chat.write(samples.json_lines(samples.gemini_header(), prompt))
    in_cursor = {"workspace_roots": [str(shop)], "conversation_id": "c", "generation_id": "g"}

    # An assistant that Claude Code started inherits its variables.
    codex.fire("Stop", shop, rollout, env={"CLAUDE_PROJECT_DIR": "/other"})
    gemini.fire("AfterAgent", "/", chat, env={"GEMINI_PROJECT_DIR": str(shop)})
    cursor.fire("beforeSubmitPrompt", "/", prompt="We use Vitest for our tests.", **in_cursor)
    cursor.fire("afterAgentResponse", "/", text="Understood.", **in_cursor)
    eventually(lambda: memory.status().turns == 4)
    memory.remember(space := f"project:{shop}", "We deploy on Tuesdays.", pin=True)

    rows = memory.sql("SELECT role, text FROM turns ORDER BY text LIMIT 4", space=space)
    assert [row["role"] for row in rows] == ["user", "user", "assistant", "user"]
    assert list(memory.status().spaces) == [space]
    assert "Leeds" in codex.context("UserPromptSubmit", shop, rollout, prompt="Where do I live?")
    assert "Tuesdays" in cursor.fire("sessionStart", "/", **in_cursor)["additional_context"]
    assert hooks.fire("sessionStart", "/", **in_cursor) == {}
    assert gemini.fire("SessionStart", shop, chat) == {}
    assert "Tuesdays" in gemini.context("BeforeAgent", shop, chat, prompt="Hello.")
    assert "Tuesdays" not in str(gemini.fire("BeforeAgent", shop, chat, prompt="Hello."))


def test_a_service_that_cannot_start_is_reported_to_the_person(hooks, tmp_path):
    answer = hooks.fire("SessionStart", "/a", env={"REHEAR_POLICY": str(tmp_path / "lost.toml")})

    assert str(hooks.folder / "errors.log") in answer["systemMessage"]
    assert "lost.toml" in (hooks.folder / "errors.log").read_text()


def test_a_service_that_never_answers_does_not_hold_the_prompt(hooks, folder):
    Setup(str(folder)).make_folder()
    with socket.socket(socket.AF_UNIX) as deaf:
        with chdir(hooks.folder):
            deaf.bind("service.sock")
        deaf.listen()

        assert hooks.fire("UserPromptSubmit", "/a", prompt="Hello?") == {}
        with deaf.accept()[0] as connection:
            assert b"Hello?" in connection.recv(1000)


STOP = b'{"hook_event_name": "Stop"}'


@pytest.mark.parametrize(
    ("stdin", "extra"),
    [
        (b"", []),
        (b"\xff\x00{", []),
        (b"[" * 100_000, []),
        (b'{"hook_event_name": ["Stop"]}', []),
        (b'{"hook_event_name": "SomethingNew"}', []),
        (b'{"hook_event_name": "UserPromptSubmit", "prompt": 5, "cwd": null}', []),
        (b'{"hook_event_name": "Stop", "cwd": "\\u0000", "transcript_path": "/"}', []),
        (STOP, ["--help"]),
        (STOP, ["--no-such", "flag"]),
        (STOP, ["--data", "/dev/null/memory"]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_input_neither_fails_the_prompt_nor_adds_to_it(hooks, stdin, extra):
    done = hooks.run(stdin, *extra)

    assert done.stdout == b""
    assert b"Traceback" not in done.stderr


def test_input_that_never_ends_is_given_up_on(hooks):
    with subprocess.Popen(shlex.split(hooks.command), stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0


def test_a_project_can_turn_the_hooks_off(hooks, folder):
    assert hooks.fire("SessionStart", "/a", env={"REHEAR_HOOKS": "off"}) == {}
    assert not folder.exists()


def test_the_hook_imports_no_library_and_nothing_of_the_projects(hooks):
    Path("json.py").write_text("open('hijacked', 'w')")

    imports = hooks.run(STOP, PYTHONPROFILEIMPORTTIME="1").stderr.decode()

    assert hook.service_client.__name__ in imports
    assert not [name for name in ("pydantic", "click", "rehear_streams") if name in imports]
    assert not Path("hijacked").exists()
