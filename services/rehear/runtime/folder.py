"""The data folder: its layout and its format version."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from rehear_streams.domain.errors import StoreError
from rehear_streams.runtime.locks import FairLock

FORMAT = 2


class _Marker(BaseModel):
    format: int


class Folder:
    def __init__(self, path: Path, upgrade: Callable[[Path], None] = lambda _: None) -> None:
        """`upgrade` is called on a folder of an older format, before that is marked as current."""
        self.path = path.expanduser().absolute()
        if "?" in str(self.path):
            raise StoreError(f"DuckDB cannot use a path with a question mark: rename {self.path}")
        self.log = self.path / "log.sqlite"
        marker = self.path / "rehear.json"
        try:
            if not marker.exists():
                # Conversations are private, whatever the user's umask says.
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._mark(marker)
            found = _Marker.model_validate_json(marker.read_bytes()).format
            if found < FORMAT:
                upgrade(self.path)
                # Its records are read as they are, but an older Rehear could not read new ones.
                self._mark(marker)
        except OSError as error:
            raise StoreError(f"cannot use {self.path} as a data folder: {error}") from error
        except ValidationError:
            raise StoreError(
                f'{marker} is damaged; it should name the format, as in {{"format": {FORMAT}}}'
            ) from None
        if found > FORMAT:
            raise StoreError(
                f"{self.path} has format version {found}, which is newer than version {FORMAT} "
                "that this Rehear reads; upgrade Rehear"
            )

    def lock(self, name: str) -> FairLock:
        return FairLock(self.path / "locks" / name)

    def projection(self, name: str, generation: int) -> Path:
        return self.path / "projections" / str(generation) / name

    def projected_generations(self) -> dict[int, Path]:
        return {int(path.name): path for path in self.path.glob("projections/[0-9]*")}

    def _mark(self, marker: Path) -> None:
        with self.lock("folder").held():
            draft = marker.with_suffix(".new")
            draft.write_text(_Marker(format=FORMAT).model_dump_json())
            draft.replace(marker)
