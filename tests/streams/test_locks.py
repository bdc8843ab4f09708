"""A lock's parts are locks of their own, which can also be held all at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from rehear_streams.deadline import Deadline
from rehear_streams.domain.errors import BehindError
from rehear_streams.runtime.locks import FairLock


def is_free(lock):
    with suppress(BehindError), lock.held(Deadline(0)):
        return True
    return False


def test_a_part_is_held_only_by_whoever_asks_for_the_parts(tmp_path):
    lock, unrelated = FairLock(tmp_path / "recall-1"), FairLock(tmp_path / "recall-12")
    others = [lock.part("a"), unrelated.part("a")]

    with ThreadPoolExecutor(1) as elsewhere:
        with lock.held():
            assert list(elsewhere.map(is_free, others)) == [True, True]
        with lock.held_with_parts():
            assert list(elsewhere.map(is_free, others)) == [False, True]
