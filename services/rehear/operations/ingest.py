"""The `record` and `sync` operations. Importing them loads no model and no projection."""

from itertools import compress

from rehear.api import calls
from rehear.api.reports import Receipt
from rehear.operations.key_limits import append_turns
from rehear.operations.unit_of_work import UnitOfWork, arrival
from rehear_streams.domain.events import Event, Turn
from rehear_streams.stages.admit import Arrival, admit


def record(work: UnitOfWork, call: calls.RecordCall) -> Receipt:
    arrivals = [(turn, arrival()) for turn in call.turns]
    events = admitted(work, arrivals)
    ids = [event.origin.id for event in events]
    token, repeats = append_turns(work, events)
    return Receipt(
        ids=[turn.id or arrived.id for turn, arrived in arrivals],
        token=token,
        duplicates=list(compress(ids, (repeat == "duplicate" for repeat in repeats))),
        conflicts=list(compress(ids, (repeat == "conflict" for repeat in repeats))),
    )


def admitted(work: UnitOfWork, arrivals: list[tuple[Turn, Arrival]]) -> list[Event]:
    events = (admit(*arrived, work.generation.policy.redact) for arrived in arrivals)
    return [event for event in events if event]


def sync(work: UnitOfWork, call: calls.SyncCall) -> None:
    work = work.allowing(call.timeout)
    work.served.flush()
    work.settle_all(call.within)
    work.generation.project(work.deadline)
