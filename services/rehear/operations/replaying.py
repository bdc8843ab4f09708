"""Hearing history again under other rules, and choosing which hearing is live."""

from concurrent.futures import ThreadPoolExecutor

from rehear import calls
from rehear.generations import rules_for
from rehear.operations.work import Work
from rehear.reports import Generation
from rehear_projections.differences import compare
from rehear_projections.results import Replay
from rehear_streams.collector import collecting_seldom
from rehear_streams.errors import InvalidInputError
from rehear_streams.logs.register import Rules


def replay(work: Work, call: calls.ReplayCall) -> Replay:
    number = _generation_for(work, _rules(work, call))
    new = work.under(number).allowing(None)
    with collecting_seldom(), ThreadPoolExecutor(1, "rehear-build") as beside:
        new.settle_all()
        finishing = beside.submit(_finish, new)
        result = diff(work, calls.DiffCall(generation=number))
        finishing.result()
    return result


def diff(work: Work, call: calls.DiffCall) -> Replay:
    """Each generation is heard up to the present first, so that lag is no difference."""
    work = work.allowing(None)
    work.under(call.generation).settle_all()
    work.settle_all()
    return compare(work.log, work.generation.number, call.generation)


def promote(work: Work, call: calls.PromoteCall) -> Generation:
    return _make_live(work, call.generation, back=False)


def rollback(work: Work, _call: calls.RollbackCall) -> Generation:
    return _make_live(work, work.generations.register.previous(), back=True)


def generations(work: Work, _call: calls.GenerationsCall) -> list[Generation]:
    return [_described(work, number) for number in work.generations.register.all()]


def drop(work: Work, call: calls.DropCall) -> None:
    work.generations.register.drop(call.generation)
    work.generations.clear_dropped()


def _rules(work: Work, call: calls.ReplayCall) -> Rules:
    """The live candidates serve again, and no model runs, unless a model has changed."""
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


def _generation_for(work: Work, rules: Rules) -> int:
    """A replay that was cut short goes on where it stopped."""
    register = work.generations.register
    for number, earlier in register.all().items():
        alike = earlier == rules.model_copy(update={"created_at": earlier.created_at})
        if alike and not register.is_built(number):
            return number
    return register.add(rules)


def _build(work: Work) -> None:
    work = work.allowing(None)
    work.settle_all()
    _finish(work)


def _finish(work: Work) -> None:
    work.generation.project(work.deadline)
    work.generations.register.mark_built(work.generation.number)


def _make_live(work: Work, number: int, *, back: bool) -> Generation:
    register = work.generations.register
    register.rules(number)
    if not register.is_built(number):
        raise InvalidInputError(f"generation: the replay of {number} did not finish; run it again")
    # What is written between this and the switch is decided by the first read that wants it.
    _build(work.under(number))
    register.promote(number, back=back)
    return _described(work, number)


def _described(work: Work, number: int) -> Generation:
    register = work.generations.register
    rules, embedder = register.rules(number), work.log.embedder(number)
    return Generation(
        number=number,
        live=number == register.live(),
        complete=register.is_built(number),
        pending=sum(work.log.pending(number, work.log.end()).values()),
        created_at=rules.created_at,
        policy=rules.policy,
        policy_id=rules.policy.id,
        extractor=rules.extractor,
        model=embedder.name if embedder else rules.model,
    )
