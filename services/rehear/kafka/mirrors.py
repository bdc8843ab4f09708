"""Where a process keeps its mirror: DATA/mirrors/LOG/ROLE-N, apart from any embedded log."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rehear.folder import Folder
from rehear_streams.diagnostics import logger
from rehear_streams.errors import StoreError


@contextmanager
def mirror_folder(data: Path, log_id: str, role: str) -> Iterator[Folder]:
    """The first that no live process holds, so processes can share one `--data`."""
    data = data.expanduser()
    mirrors = data / "mirrors"
    try:
        # Conversations are private, whatever the user's umask says.
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        mirrors.mkdir(mode=0o700, exist_ok=True)
        others = sorted(path for path in mirrors.iterdir() if path.name != log_id)
    except OSError as error:
        raise StoreError(f"cannot use {data} as a data folder: {error}") from error
    for other in others:
        logger.warning("a mirror of another cluster or prefix is left unused", folder=str(other))
    for number in count(1):
        folder = Folder(mirrors / log_id / f"{role}-{number}")
        lock = FileLock(folder.path / "owner.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            yield folder
        finally:
            lock.release()
        return
