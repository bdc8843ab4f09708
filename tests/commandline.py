"""The `rehear` command, run in this process."""

import json

from click.testing import CliRunner

from rehear.cli.main import main


class CommandLine:
    def __init__(self, folder):
        self.folder = str(folder)

    def __call__(self, verb, *arguments, stdin=None):
        line = [verb, *map(str, arguments), "--data", self.folder]
        return CliRunner().invoke(main, line, input=stdin, catch_exceptions=False)

    def json(self, *line):
        result = self(*line, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)
