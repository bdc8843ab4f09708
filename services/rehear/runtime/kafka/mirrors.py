"""Allocates a process's mirror folder, DATA/mirrors/LOG/ROLE-N, apart from any embedded log."""

import re
import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rehear.runtime.folder import Folder
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import StoreError
from rehear_streams.runtime.folder_errors import as_store_errors

_SLOT = re.compile(r"(service|worker|migration|partition(?P<partition>[0-9]+))-[0-9]+")


@contextmanager
def mirror_folder(data: Path, log_id: str, role: str) -> Iterator[Folder]:
    """Lock and yield the first free mirror folder, so that processes can share one `--data`."""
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
        path = mirrors / log_id / f"{role}-{number}"
        lock = _lock(path)
        with as_store_errors():
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
        try:
            yield Folder(path, _start_afresh)
        finally:
            lock.release()
        return


@as_store_errors()
def instance_name(folder: Path) -> str:
    """The instance's name, stored because a container's host name changes but its volume stays."""
    file = folder / "instance"
    if not (file.exists() and (name := file.read_text(encoding="utf-8"))):
        name = f"{socket.gethostname()}:{folder}"
        file.write_text(name, encoding="utf-8")
    return name


@as_store_errors()
def remove_if_abandoned(instance: str, beside: Path, forget: Callable[[str], None]) -> bool:
    """Delete an instance's folder if it is in `beside` and unlocked. Returns whether it is gone."""
    host, _, path = instance.partition(":")
    folder = beside / Path(path).name
    if Path(path) != folder or not _SLOT.fullmatch(folder.name):
        return False
    try:
        with _lock(folder).acquire(blocking=False):
            if folder.exists() and instance_name(folder) == instance:
                remove(folder, forget)
            elif not folder.exists() and host == socket.gethostname():
                forget(instance)
            else:
                return False
    except Timeout:
        return False
    return True


def abandoned_partitions(mirrors: Path) -> Iterator[tuple[int, Path]]:
    """Each partition's folder that no member uses. It is locked until the next is asked for."""
    for folder in sorted(mirrors.glob("partition*")):
        if slot := _SLOT.fullmatch(folder.name):
            with suppress(Timeout), _lock(folder).acquire(blocking=False):
                if folder.exists():
                    yield int(slot["partition"]), folder


@as_store_errors()
def remove(folder: Path, forget: Callable[[str], None]) -> None:
    """Delete a mirror's folder, and take it off the receipts. The caller holds its lock.

    The name goes last, so that a removal that was cut short can be finished.
    """
    instance = instance_name(folder)
    _empty(folder)
    forget(instance)
    shutil.rmtree(folder)


def _start_afresh(folder: Path) -> None:
    """A format 1 mirror may have missed records that quote an erased turn. A new one finds them."""
    logger.warning("reading Kafka again into a mirror of format 2", folder=str(folder))
    _empty(folder)


def _empty(folder: Path) -> None:
    """Delete all but the instance's name. The log goes before the file that gives its format."""
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != "instance":
            path.unlink()


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), thread_local=False)
