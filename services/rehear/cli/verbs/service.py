"""`rehear serve`, which runs the HTTP service, and `rehear keys`, which manages its API keys."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rehear.cli import output
from rehear.cli.command import as_json, data, main, model, options, policy
from rehear.cli.verbs.kafka import kafka_options, kafka_settings, log_options
from rehear.settings import Settings
from rehear_streams.domain.errors import RehearError

if TYPE_CHECKING:
    from rehear.http.app import Answerer
    from rehear.http.key_stores import KeyFile, Keys, KeyStore
    from rehear.http.keys import Key

_SERVER_EXTRA = ("fastapi", "prometheus_client", "uvicorn")
_FILE_ONLY = (
    "Without --kafka, Kafka's keys are not read, and a change reaches Kafka only through a "
    "service that runs with this file of keys."
)

key_file = options(
    data,
    click.option(
        "--keys",
        type=click.Path(dir_okay=False, path_type=Path),
        envvar="REHEAR_KEYS",
        show_envvar=True,
        help="The file of API keys.  [default: keys.json in the data folder]",
    ),
)


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs API keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=8377, show_default=True)
@click.option(
    "--group",
    metavar="NAME",
    help="Share Kafka's partitions with the other services of this group.",
)
@click.option("--advertise", metavar="URL", help="Where the group's other services reach this one.")
@options(key_file, model, policy, kafka_options)
def serve(host: str, port: int, keys: Path | None, **flags: Any) -> None:
    """Serve the whole API over HTTP, from a data folder or from Kafka.

    REHEAR_ADMIN_KEY, if set, is a key with admin access to every space.
    """
    if not all(map(find_spec, _SERVER_EXTRA)):
        raise RehearError(
            'the server extra is not installed; run pip install ".[server]" in a clone'
        )
    from rehear.http import server
    from rehear.http.gate import Gate

    settings = Settings.load(data=flags["data"], model=flags["model"], policy=flags["policy"])
    admin_key = os.environ.get("REHEAR_ADMIN_KEY", "").strip()
    with (
        server.listen(host, port) as listener,
        _engine(settings, flags, listener.getsockname()[0]) as engine,
    ):
        gate = Gate(listener.getsockname()[0], engine.log, _key_file(settings, keys), admin_key)
        who = "holders of an API key" if gate.needs_keys() else "this machine, with no key"
        click.echo(f"Serving {server.url_of(listener)} to {who}.", err=True)
        server.serve(engine, listener, gate, settings.timeout)


@main.group("keys")
def keys_verb() -> None:
    """Create, list and revoke API keys. A running service follows at once."""


@keys_verb.command()
@click.option("--space", "-s", "spaces", multiple=True, help="A space that it may use; repeatable.")
@click.option(
    "--space-prefix",
    "prefixes",
    multiple=True,
    help="It may use every space whose name begins so, such as acme:; repeatable.",
)
@click.option("--all-spaces", is_flag=True, help="It may use every space.")
@click.option(
    "--access",
    type=click.Choice(["read", "write", "admin"]),
    default="read",
    show_default=True,
    help="Each includes those before it.",
)
@click.option(
    "--role",
    type=click.Choice(["tool", "assistant", "user"]),
    help="The most trusted role that it may speak as.",
)
@click.option(
    "--rate-limit",
    type=int,
    metavar="REQUESTS",
    help="The most a minute, at each instance.  [default: no limit]",
)
@click.option(
    "--space-quota",
    type=int,
    metavar="TURNS",
    help="It adds no turn to a space that has taken this many in a day.  [default: no quota]",
)
@click.option("--name", help="What it is for.")
@options(key_file, kafka_options, as_json)
def create(
    spaces: tuple[str, ...],
    prefixes: tuple[str, ...],
    all_spaces: bool,
    name: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Print a new key. Only its hash is kept, so it cannot be shown again."""
    from rehear.http.keys import NO_WILDCARD, Grant

    if bool(spaces or prefixes) == all_spaces:
        raise click.UsageError("give --space or --space-prefix, or else --all-spaces")
    if any(name.endswith("*") for name in (*spaces, *prefixes)):
        raise click.UsageError(NO_WILDCARD)
    grant = Grant(
        spaces=None if all_spaces else tuple(dict.fromkeys(spaces)),
        space_prefixes=tuple(dict.fromkeys(prefixes)),
        **{limit: flags[limit] for limit in ("access", "role", "rate_limit", "space_quota")},
    )
    with _keys(flags, create=True) as keys:
        key, secret = keys.create(grant, name)
    output.show({**_shown(key), "key": secret}, lambda _: secret, as_json=as_json)


@keys_verb.command("list")
@options(key_file, log_options, as_json)
def list_keys(as_json: bool, **flags: Any) -> None:
    """Show every key's id and limits."""
    with _keys(flags) as keys:
        found = keys.by_digest().values()
    output.show([_shown(key) for key in found], _table, as_json=as_json)


@keys_verb.command()
@click.argument("key_id", metavar="ID")
@options(key_file, log_options, as_json)
def revoke(key_id: str, as_json: bool, **flags: Any) -> None:
    """Refuse a key from its next request on."""
    with _keys(flags) as keys:
        key = keys.revoke(key_id)
    output.show(_shown(key), lambda _: f"Revoked {key.id}.", as_json=as_json)


def _engine(
    settings: Settings, flags: dict[str, Any], address: str
) -> AbstractContextManager["Answerer"]:
    kafka, group, advertise = kafka_settings(flags), flags["group"], flags["advertise"]
    if group is not None or advertise is not None:
        if not (kafka and group and advertise):
            raise click.UsageError("give --kafka, --group and --advertise together")
        from rehear.routing.settings import group_settings
        from rehear.wiring.group import in_group

        return in_group(settings, kafka, group_settings(group, advertise, address))
    if kafka:
        from rehear.wiring.kafka import on_kafka

        return closing(on_kafka(settings, kafka))
    from rehear.wiring.embedded import embedded

    return closing(embedded(settings))


@contextmanager
def _keys(flags: dict[str, Any], *, create: bool = False) -> Iterator["Keys"]:
    """The keys of the file and the log that the flags name. `create` makes a missing log."""
    from rehear.http.key_stores import KeyNotes, Keys

    settings, kafka = Settings.load(data=flags["data"]), kafka_settings(flags)
    # A key for some other service must not lock, or open, the user's default folder.
    in_folder = "data" in settings.model_fields_set or not (kafka or flags["keys"])
    folder = settings.data.expanduser()
    stores: list[KeyStore] = []
    if in_folder or flags["keys"]:
        stores.append(_key_file(settings, flags["keys"]))
    with ExitStack() as opened:
        if kafka:
            from rehear.wiring.kafka import log_for_notes

            stores.append(KeyNotes(opened.enter_context(log_for_notes(kafka, create=create))))
        elif in_folder:
            from rehear.runtime.folder import Folder
            from rehear.wiring.embedded import open_log

            if on_kafka := (folder / "mirrors").exists():
                click.echo(_FILE_ONLY, err=True)
            if (folder / "log.sqlite").exists() or (create and not on_kafka):
                stores.append(KeyNotes(opened.enter_context(closing(open_log(Folder(folder))))))
        yield Keys(*stores)


def _key_file(settings: Settings, path: Path | None) -> "KeyFile":
    from rehear.http.key_stores import FILE_NAME, KeyFile

    return KeyFile(path or settings.data / FILE_NAME)


def _shown(key: "Key") -> dict[str, Any]:
    return {"id": key.id, "name": key.name} | {k: v for k, v in key if k != "sha256"}


def _table(keys: list[dict[str, Any]]) -> str:
    rows = [
        key
        | {"spaces": ["(all)"] if key["spaces"] is None else list(key["spaces"])}
        | {"space_prefixes": list(key["space_prefixes"])}
        for key in keys
    ]
    return output.table(rows, "No keys.")
