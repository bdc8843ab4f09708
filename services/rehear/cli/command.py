"""The command group, and the flags that its verbs share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from rehear.cli.output import printable, show
from rehear.client import Rehear
from rehear_streams.errors import RehearError

Verb = Callable[..., Any]


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RehearError as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rehear")
def main() -> None:
    """Long-term memory for AI agents. Try `rehear demo`."""


def options(*decorators: Callable[[Verb], Verb]) -> Callable[[Verb], Verb]:
    """Several options as one decorator."""
    return lambda verb: functools.reduce(lambda f, add: add(f), reversed(decorators), verb)


data = click.option("--data", metavar="DIR", help="The data folder.  [env: REHEAR_DATA]")
model = click.option(
    "--model", metavar="NAME|DIR", help="The embedding model.  [env: REHEAR_MODEL]"
)
policy = click.option("--policy", metavar="FILE", help="A TOML policy.  [env: REHEAR_POLICY]")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
space = click.option(
    "--space", "-s", required=True, envvar="REHEAR_SPACE", show_envvar=True, help="Whose memory."
)
after = click.option("--after", metavar="TOKEN", help="Wait for the write that gave this token.")
in_time = options(
    click.option("--as-of", metavar="TIME", help="What was true then."),
    click.option("--known-at", metavar="TIME", help="What Rehear had been told by then."),
    after,
)


def verb(name: str, words: Callable[[Any], str]) -> Callable[[Verb], click.Command]:
    """Add a verb that is handed an open Rehear. Its result is printed as `words`, or as JSON."""

    def add(function: Verb) -> click.Command:
        @functools.wraps(function)
        def run(
            data: str | None, model: str | None, policy: str | None, as_json: bool, **arguments: Any
        ) -> None:
            with Rehear(data, model=model, policy=policy) as memory:
                result = function(memory, **arguments)
            show(result, words, as_json=as_json)
            if getattr(result, "failed", False):
                raise SystemExit(1)

        return options(data, model, policy, as_json)(main.command(name)(run))  # type: ignore[return-value]

    return add
