"""Maps each call type to the operation that handles it."""

from collections.abc import Callable
from typing import Any

from rehear.api import calls
from rehear.api.turns import TurnsCall
from rehear.operations import (
    audit,
    backup,
    commands,
    context,
    erasure,
    evaluation,
    feed,
    ingest,
    listing,
    recall,
    replays,
    revisions,
    status,
    turns,
)
from rehear.operations.unit_of_work import UnitOfWork

Handler = Callable[[UnitOfWork, Any], Any]

HANDLERS: dict[type[calls.Call[Any]], Handler] = {
    calls.RecordCall: ingest.record,
    calls.RecordMessagesCall: context.record_messages,
    calls.ContextCall: context.context,
    calls.SyncCall: ingest.sync,
    calls.BriefCall: recall.brief,
    calls.SearchCall: recall.search,
    calls.MemoriesCall: listing.memories,
    calls.FactCall: listing.fact,
    calls.ChangesCall: feed.changes,
    TurnsCall: turns.turns,
    calls.RememberCall: commands.remember,
    calls.CorrectCall: commands.correct,
    calls.ForgetCall: commands.issue,
    calls.ApproveCall: commands.issue,
    calls.RejectCall: commands.issue,
    calls.PinCall: commands.issue,
    calls.UnpinCall: commands.issue,
    calls.WhyCall: audit.why,
    calls.ServedCall: audit.served,
    calls.SqlCall: audit.sql,
    calls.ParquetCall: audit.parquet,
    calls.StatusCall: status.status,
    calls.EvaluateCall: evaluation.evaluate,
    calls.RetractCall: revisions.retract,
    calls.EraseCall: erasure.erase,
    calls.VerifyCall: erasure.verify,
    calls.ErasuresCall: erasure.erasures,
    calls.ReplayCall: replays.replay,
    calls.DiffCall: replays.diff,
    calls.PromoteCall: replays.promote,
    calls.RollbackCall: replays.rollback,
    calls.GenerationsCall: replays.generations,
    calls.DropCall: replays.drop,
    calls.EventsCall: backup.events,
    calls.RestoreCall: backup.restore,
}
