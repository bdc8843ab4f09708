"""What the hooks' processes share: their settings, and a folder that only this user can enter."""

import os
import stat
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_FLAGS = ("--data", "--model")
_LOG_BYTES = 1 << 20


class Setup(NamedTuple):
    data: str
    model: str = ""

    @classmethod
    def of(cls, arguments: list[str]) -> "Setup":
        """From flags, else `REHEAR_*` variables. A parser would exit with 2, which blocks."""
        given = dict(zip(arguments[::2], arguments[1::2], strict=False))
        if len(arguments) % 2 or not set(given) <= set(_FLAGS):
            raise HookError(f"a hook takes {' and '.join(_FLAGS)}; run `rehear install` again")
        data, model = (
            given.get(flag) or os.environ.get(f"REHEAR_{flag[2:].upper()}", "") for flag in _FLAGS
        )
        if not data:
            from platformdirs import user_data_dir

            data = user_data_dir("rehear", appauthor=False)
        return cls.absolute(data, model)

    @classmethod
    def absolute(cls, data: str, model: str) -> "Setup":
        """Its paths mean the same in any folder."""
        is_folder = model and Path(model).is_dir()
        folder = Path(data).expanduser().absolute()
        return cls(str(folder), str(Path(model).absolute()) if is_folder else model)

    @property
    def flags(self) -> list[str]:
        pairs = zip(_FLAGS, self, strict=True)
        return [word for flag, value in pairs if value for word in (flag, value)]

    @property
    def folder(self) -> Path:
        return Path(self.data) / "hooks" / str(os.getuid())

    @property
    def log(self) -> Path:
        return self.folder / "errors.log"

    def make_folder(self) -> None:
        """Whoever can enter it can ask the service for briefs, or answer in its place."""
        Path(self.data).mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        found = self.folder.lstat()
        if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
            raise HookError(f"{self.folder} is not this user's own folder; remove it")
        self.folder.chmod(0o700)

    def start(
        self, module: str, *arguments: str, keep: tuple[int, ...] = ()
    ) -> "subprocess.Popen[bytes]":
        """A process that outlives the hook. It holds none of its pipes, which would be awaited."""
        is_full = self.log.exists() and self.log.stat().st_size > _LOG_BYTES
        with self.log.open("wb" if is_full else "ab") as log:
            return subprocess.Popen(
                [*python(f"rehear.assistants.{module}"), *self, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                pass_fds=keep,
                start_new_session=True,
            )


class HookError(Exception):
    """Its message is safe to show. It is no `RehearError`, whose import a prompt would wait for."""


def python(module: str) -> list[str]:
    """Without -P, a project's own `json.py` would be run in place of Python's."""
    return [sys.executable, "-P", "-m", module]
