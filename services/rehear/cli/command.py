"""The command group, and the flags that its verbs share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from rehear.cli.output import printable, show
from rehear.client import Rehear
from rehear_streams.domain.errors import RehearError
from rehear_streams.runtime.gc_tuning import collect_seldom

Verb = Callable[..., Any]


_SECTIONS = {
    "Start": ("demo", "install", "import", "export"),
    "Write": ("record", "remember", "sync"),
    "Read": ("brief", "context", "search", "memories", "fact", "changes", "status"),
    "Curate": ("correct", "forget", "pin", "unpin", "review", "approve", "reject"),
    "Audit": ("why", "served", "sql", "export-parquet"),
    "Replay": ("replay", "diff", "eval", "promote", "rollback", "generations", "drop"),
    "Take back": ("retract", "erase", "verify", "erasures"),
    "Serve": ("serve", "keys", "mcp"),
    "Kafka": ("worker", "migrate", "dead-letters", "retire"),
}


class _Group(click.Group):
    def format_commands(self, _ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RehearError as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rehear")
def main() -> None:
    """Long-term memory for AI agents. Try `rehear demo`."""
    collect_seldom()


def options(*decorators: Callable[[Verb], Verb]) -> Callable[[Verb], Verb]:
    """Several options as one decorator."""
    return lambda verb: functools.reduce(lambda f, add: add(f), reversed(decorators), verb)


data = click.option("--data", metavar="DIR", help="The data folder.  [env: REHEAR_DATA]")
model = click.option(
    "--model", metavar="NAME|DIR", help="The embedding model.  [env: REHEAR_MODEL]"
)
policy = click.option(
    "--policy", metavar="FILE", help="A new memory's TOML policy.  [env: REHEAR_POLICY]"
)
service = options(
    click.option("--url", help="A service to use in place of a folder.  [env: REHEAR_URL]"),
    click.option("--api-key", metavar="KEY", help="For the service.  [env: REHEAR_API_KEY]"),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
space = click.option(
    "--space", "-s", required=True, envvar="REHEAR_SPACE", show_envvar=True, help="Whose memory."
)
zone = click.option("--zone", help="The speaker's time zone, such as Asia/Tokyo.")
after = click.option("--after", metavar="TOKEN", help="Wait for the write that gave this token.")
in_time = options(
    click.option("--as-of", metavar="TIME", help="What was true then."),
    click.option("--known-at", metavar="TIME", help="What Rehear had been told by then."),
    after,
)


def location(data: str | None, url: str | None) -> str | None:
    if data and url:
        raise click.UsageError("give --data or --url, not both")
    if url and "://" not in url:
        raise click.BadParameter("must start with http:// or https://", param_hint="--url")
    return url or data


def verb(
    name: str,
    words: Callable[[Any], str],
    *,
    failed: Callable[[Any], object] = lambda result: getattr(result, "failed", False),
    takes_policy: bool = False,
) -> Callable[[Verb], click.Command]:
    """Add a subcommand that gets an open Rehear. Its result is printed by `words`, or as JSON.

    With `takes_policy`, the subcommand has its own `--policy`, which is not passed to `Rehear()`.
    """
    opening = ("api_key", "model") if takes_policy else ("api_key", "model", "policy")
    shared = options(as_json, *([] if takes_policy else [policy]), model, service, data)

    def add(function: Verb) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, **arguments: Any) -> None:
            where = location(arguments.pop("data"), arguments.pop("url"))
            given = {name: arguments.pop(name) for name in opening}
            with Rehear(where, **given) as memory:
                result = function(memory, **arguments)
            show(result, words, as_json=as_json)
            if failed(result):
                raise SystemExit(1)

        return shared(main.command(name)(run))  # type: ignore[return-value]

    return add
