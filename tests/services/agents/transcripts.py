"""A Claude Code transcript that a test adds lines to."""

import json
import uuid
from datetime import UTC, datetime


class Transcript:
    def __init__(self, folder):
        self.session = uuid.uuid4().hex
        self.path = folder / f"{self.session}.jsonl"
        self.path.touch()

    def line(self, role, content):
        return json.dumps(
            {
                "type": role,
                "uuid": uuid.uuid4().hex,
                "sessionId": self.session,
                "timestamp": datetime.now(UTC).isoformat(),
                "message": {"role": role, "content": content},
            }
        )

    def write(self, text):
        with self.path.open("a") as file:
            file.write(text)

    def add(self, role, content):
        self.write(self.line(role, content) + "\n")

    def call(self, name, **arguments):
        self.add("assistant", [{"type": "tool_use", "id": "c", "name": name, "input": arguments}])

    def result(self, text):
        self.add("user", [{"type": "tool_result", "tool_use_id": "c", "content": text}])
