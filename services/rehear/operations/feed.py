"""The change feed's operation."""

from rehear.api import calls
from rehear.operations.unit_of_work import UnitOfWork
from rehear_projections.feed.results import Changes


def changes(work: UnitOfWork, call: calls.ChangesCall) -> Changes:
    return work.generations.feed.read(
        call.space, work.generation.number, call.after, call.limit, lambda: work.settle(call.space)
    )
