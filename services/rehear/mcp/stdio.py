"""`rehear mcp`: one space, for the client that started the process."""

from contextlib import ExitStack, closing
from functools import partial

from rehear import calls
from rehear.assistants.personal import Personal, Run, versions_in
from rehear.client import open_backend
from rehear.folder import Folder
from rehear.mcp.desk import Desk, Trust
from rehear.mcp.server import server_for
from rehear.settings import Settings
from rehear_streams.logs.sqlite import SqliteLog


def serve(settings: Settings, space: str, trust: Trust, *, in_project: bool) -> None:
    with ExitStack() as stack:
        run = stack.enter_context(closing(open_backend(settings, None))).run
        personal = None
        if in_project and settings.url:
            personal = Personal(run, partial(_always_changed, run))
        elif in_project:
            log = stack.enter_context(closing(SqliteLog(Folder(settings.data).log)))
            personal = Personal(run, partial(versions_in, log))
        desk = Desk(run, space, trust, personal)
        server_for(lambda _: desk, in_project=in_project).run()


def _always_changed(run: Run) -> dict[str, object]:
    """A service does not say when a space last changed, and an erasure must not be missed."""
    return dict.fromkeys(run(calls.StatusCall()).spaces, object())
