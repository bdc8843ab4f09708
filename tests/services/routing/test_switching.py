from contextlib import closing

from rehear.api import calls
from rehear.routing.dispatch import Dispatcher
from rehear.routing.router import Router
from rehear.routing.steps import BuildCall
from rehear.settings import Settings
from rehear.wiring.embedded import embedded
from rehear_streams.domain.errors import BehindError


class MovingAfterASwitch(Dispatcher):
    """One partition, which answers nothing once the live generation has changed."""

    def __init__(self, engine):
        self.partitions, self._engine, self._moving = 1, engine, False

    def on(self, _partition, call, _deadline):
        if self._moving:
            raise BehindError("the partition has moved; ask again")
        self._moving = isinstance(call, calls.PromoteCall | calls.RollbackCall)
        return None if isinstance(call, BuildCall) else self._engine.run(call)


def test_a_rollback_that_took_effect_never_tells_its_caller_to_ask_again(folder):
    with closing(embedded(Settings.load(data=folder))) as engine:
        engine.run(calls.PromoteCall(generation=engine.run(calls.ReplayCall()).generation))
        router = Router(engine.log, None, None, MovingAfterASwitch(engine), 30)

        back = router.run(calls.RollbackCall())

        assert (back.number, back.live) == (1, True)
        assert back == engine.run(calls.GenerationsCall())[0]
