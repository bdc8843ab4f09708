from itertools import count
from types import SimpleNamespace

from rehear_streams import gil


def test_a_long_loop_pauses_now_and_then_and_loses_no_item(monkeypatch):
    ticks, pauses = count(), []
    clock = SimpleNamespace(perf_counter=lambda: next(ticks) / 10_000, sleep=pauses.append)
    monkeypatch.setattr(gil, "time", clock)

    assert list(gil.sharing_the_gil(range(100))) == list(range(100))
    assert 10 <= len(pauses) <= 30
