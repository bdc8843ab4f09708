"""Replays history under other rules, and compares, promotes and drops generations."""

import json
from concurrent.futures import ThreadPoolExecutor

from rehear.api import calls
from rehear.api.reports import Generation
from rehear.operations.unit_of_work import UnitOfWork
from rehear.runtime.generations import rules_for, warn_of_ignored_keys
from rehear_projections.differences import compare
from rehear_projections.results import Replay
from rehear_streams.domain.errors import InvalidInputError
from rehear_streams.runtime.generation_registry import Rules


def replay(work: UnitOfWork, call: calls.ReplayCall) -> Replay:
    number = begin(work, call)
    new = work.under(number).allowing(None)
    with ThreadPoolExecutor(1, "rehear-build") as beside:
        _decide_all(new)
        projecting = beside.submit(new.generation.project, new.deadline)
        result = diff(work, calls.DiffCall(generation=number))
        projecting.result()
    work.generations.registry.mark_built(number)
    return result


def begin(work: UnitOfWork, call: calls.ReplayCall) -> int:
    """The number of the generation that the replay is to build."""
    if call.policy:
        warn_of_ignored_keys(call.policy)
    return _generation_for(work, _rules(work, call))


def diff(work: UnitOfWork, call: calls.DiffCall) -> Replay:
    """Compare with the live generation. Both catch up first, so that lag is no difference."""
    work = work.allowing(None)
    _decide_all(work.under(call.generation))
    work.settle_all()
    settings = _changed_settings(work.generation.rules, work.generations[call.generation].rules)
    return compare(work.log.store, work.generation.number, call.generation, settings)


def catch_up(work: UnitOfWork) -> None:
    """Decide and project all that the work's generation lacks, however long that takes."""
    work = work.allowing(None)
    _decide_all(work)
    work.generation.project(work.deadline)


def promote(work: UnitOfWork, call: calls.PromoteCall) -> Generation:
    return _make_live(work, call.generation, call.expected, back=False)


def rollback(work: UnitOfWork, call: calls.RollbackCall) -> Generation:
    work.generations.registry.require_live(call.expected)
    return _make_live(work, work.generations.registry.previous(), call.expected, back=True)


def generations(work: UnitOfWork, _call: calls.GenerationsCall) -> list[Generation]:
    return [_described(work, number) for number in work.generations.registry.all()]


def drop(work: UnitOfWork, call: calls.DropCall) -> None:
    work.generations.registry.drop(call.generation)
    work.generations.clear_dropped()


def _rules(work: UnitOfWork, call: calls.ReplayCall) -> Rules:
    """The new generation's rules. It reuses the live candidates unless a model has changed."""
    live = work.generation
    rules = rules_for(call.policy or live.policy, call.model or live.rules.model)
    same_models = (rules.extractor, rules.policy.extractor, rules.model) == (
        live.rules.extractor,
        live.policy.extractor,
        live.rules.model,
    )
    if not same_models:
        return rules
    return rules.model_copy(update={"candidates": live.rules.candidates or live.number})


def _changed_settings(old: Rules, new: Rules) -> dict[str, str]:
    """The settings that decisions depend on and that differ, each with its two values."""

    def settings(rules: Rules) -> dict[str, str]:
        tables = rules.policy.model_dump(mode="json", include={"capture", "reconcile", "trust"})
        values = {f"{t}.{key}": json.dumps(v) for t in tables for key, v in tables[t].items()}
        return values | {"models": " ".join(filter(None, (rules.extractor, rules.model)))}

    before, after = settings(old), settings(new)
    return {key: f"{before[key]} to {after[key]}" for key in after if before[key] != after[key]}


def _generation_for(work: UnitOfWork, rules: Rules) -> int:
    """The number of an unfinished replay with the same rules, to resume, or else a new one."""
    registry = work.generations.registry
    for number, earlier in registry.all().items():
        alike = earlier == rules.model_copy(update={"created_at": earlier.created_at})
        if alike and not registry.is_built(number):
            return number
    return registry.add(rules)


def _decide_all(work: UnitOfWork) -> None:
    """Catch the work's generation up with the events so far: on workers, if there are any."""
    generation = work.generation
    if generation.number != work.generations.registry.live():
        work.finish_erasures(wait=False)
        if work.generations.run_on_workers(
            generation.number, lambda: generation.recall.catch_up(work.deadline)
        ):
            return
    work.settle_all()


def _make_live(work: UnitOfWork, number: int, expected: int | None, *, back: bool) -> Generation:
    registry = work.generations.registry
    registry.require_live(expected)
    registry.rules(number)
    if not registry.is_built(number):
        raise InvalidInputError(f"generation: the replay of {number} did not finish; run it again")
    # Turns written between this and the switch are decided by the first read that needs them.
    catch_up(work.under(number))
    registry.promote(number, back=back, expected=expected)
    return _described(work, number)


def _described(work: UnitOfWork, number: int) -> Generation:
    registry = work.generations.registry
    rules, embedder = registry.rules(number), work.log.store.embedder(number)
    pending = work.log.store.pending(number, work.log.store.end())
    return Generation(
        number=number,
        live=number == registry.live(),
        complete=registry.is_built(number),
        pending=sum(pending.values()),
        pending_by_partition=work.generations.by_partition(pending),
        created_at=rules.created_at,
        policy=rules.policy,
        policy_id=rules.policy.id,
        extractor=rules.extractor,
        model=embedder.name if embedder else rules.model,
    )
