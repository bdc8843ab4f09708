"""The examples of docs/integrations.md, with real clients against a scripted model."""

import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from rehear import Rehear

PAGE = Path(__file__).parents[3] / "docs" / "integrations.md"


def run_example(heading):
    code = re.search(rf"## {heading}\n.*?```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    exec(compile(code, heading, "exec"), {"__name__": "__main__"})


def recorded():
    with Rehear("./memory") as memory:
        return memory.status().turns


@pytest.fixture
def prompts(tmp_path, monkeypatch):
    """The message lists that the model was sent."""
    sent = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            sent.append(request["messages"])
            message = {"role": "assistant", "content": f"Reply {len(sent)}."}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("LANGSMITH_TRACING", "false")
        monkeypatch.chdir(tmp_path)
        yield sent
        server.shutdown()


def test_the_chat_loop_knows_in_one_run_what_it_was_told_in_another(prompts, monkeypatch, capsys):
    for typed in "I am allergic to sesame.\nThanks.\n", "What am I allergic to?\n":
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        run_example("A chat loop")

    system, question = prompts[-1]
    assert "allergic to sesame" in system["content"]
    assert question["content"] == "What am I allergic to?\n"
    assert capsys.readouterr().out.splitlines() == ["Reply 1.", "Reply 2.", "Reply 3."]
    assert recorded() == 6


def test_the_graph_knows_in_one_thread_what_it_was_told_in_another(prompts, capsys):
    run_example("A LangGraph graph")

    (before, _), (after, _) = prompts
    assert "sesame" not in before["content"]
    assert "allergic to sesame" in after["content"]
    assert capsys.readouterr().out.splitlines() == ["Reply 1.", "Reply 2."]
    assert recorded() == 4
