"""Adding turns. It loads no model and no projection."""

from itertools import compress

from rehear import calls
from rehear.operations.work import Work, arrival
from rehear.reports import Receipt
from rehear_streams.collector import collecting_seldom
from rehear_streams.stages.admit import admit


def record(work: Work, call: calls.RecordCall) -> Receipt:
    arrivals = [(turn, arrival()) for turn in call.turns]
    admitted = (admit(*arrived, work.generation.policy.redact) for arrived in arrivals)
    events = [event for event in admitted if event]
    ids = [event.origin.id for event in events]
    token, repeats = work.runtime.append(events)
    return Receipt(
        ids=[turn.id or arrived.id for turn, arrived in arrivals],
        token=token,
        duplicates=list(compress(ids, (repeat == "duplicate" for repeat in repeats))),
        conflicts=list(compress(ids, (repeat == "conflict" for repeat in repeats))),
    )


def sync(work: Work, call: calls.SyncCall) -> None:
    work = work.allowing(call.timeout)
    work.served.flush()
    with collecting_seldom():
        work.settle_all(call.within)
        work.generation.project(work.deadline)
