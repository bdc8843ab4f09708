"""The SDK's own client, for tests that are not asynchronous."""

import re
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client


class Tools:
    def __init__(self, portal, client):
        self.portal, self._client = portal, client

    def listed(self):
        return {tool.name: tool for tool in self.portal.call(self._client.list_tools).tools}

    def __call__(self, name, **arguments):
        return self._text(name, arguments, is_error=False)

    def refusal(self, name, **arguments):
        return self._text(name, arguments, is_error=True)

    def remember(self, text, **arguments):
        return id_in(self("remember", text=text, **arguments))

    def result(self, name, **arguments):
        return self.portal.call(self._client.call_tool, name, arguments)

    def _text(self, name, arguments, is_error):
        result = self.result(name, **arguments)
        assert result.is_error == is_error, result.content
        return result.content[0].text


def id_in(text):
    return re.search(r"m_[0-9a-f]+", text)[0]


@contextmanager
def connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Tools(portal, client)
