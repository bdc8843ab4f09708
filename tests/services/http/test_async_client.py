import asyncio
import inspect

import pytest

from rehear import AsyncRehear, Rehear, RehearError
from services.http.serving import stages_held_up


@pytest.mark.parametrize("name", [n for n in dir(Rehear) if n[0] != "_" and n != "close"])
def test_every_method_is_awaitable_with_the_same_signature_and_words(name):
    assert hasattr(AsyncRehear, name), f"add `{name} = _awaitable(Rehear.{name})` to AsyncRehear"
    method, twin = getattr(Rehear, name), getattr(AsyncRehear, name)
    assert inspect.iscoroutinefunction(twin)
    assert (inspect.signature(twin), twin.__doc__) == (inspect.signature(method), method.__doc__)


def test_it_takes_the_same_arguments_and_touches_nothing_until_awaited(folder):
    assert inspect.signature(AsyncRehear) == inspect.signature(Rehear)
    AsyncRehear(folder)
    assert not folder.exists()


def test_the_loop_and_other_calls_go_on_while_a_read_waits(folder):
    async def converse():
        async with AsyncRehear(folder) as memory:
            await memory.record("s", "I restore clocks.")
            with stages_held_up(folder):
                waiting = asyncio.create_task(memory.brief("s", "clocks"))
                await asyncio.sleep(0.05)
                await memory.record("other", "I bake.")
                assert not waiting.done()
            assert "clocks" in (await waiting).text

    asyncio.run(converse())


def test_closing_lets_calls_under_way_finish_and_refuses_later_ones(service, space):
    async def converse():
        memory = AsyncRehear(service.url)
        writes = asyncio.gather(*(memory.record(space, f"note {n}") for n in range(40)))
        await asyncio.sleep(0)
        await memory.close()
        assert len({receipt.ids[0] for receipt in await writes}) == 40
        with pytest.raises(RehearError, match="closed"):
            await memory.status()

    asyncio.run(converse())
