import pytest

from rehear.api import calls
from rehear.api.turns import TurnsCall
from rehear.routing.router import WITHOUT_SPACE
from rehear.routing.settings import group_settings
from rehear_streams.domain.errors import InvalidInputError


def test_every_call_names_a_space_or_has_a_way_across_the_group():
    kinds = [*calls.CALLS, TurnsCall]
    fields = {kind: kind.model_fields.get("space") for kind in kinds}
    spanning = {kind for kind, space in fields.items() if not (space and space.is_required())}
    assert spanning == WITHOUT_SPACE.keys()


@pytest.mark.parametrize(
    ("name", "url", "listening_on", "field"),
    [
        ("a b", "http://127.0.0.1:1", "127.0.0.1", "group"),
        ("a", "127.0.0.1:8377", "127.0.0.1", "advertise"),
        ("a", "http://one:8377/rehear", "0.0.0.0", "advertise"),
        ("a", "http://ana:word@one", "0.0.0.0", "advertise"),
        ("a", "http://one:99999", "0.0.0.0", "advertise"),
        ("a", "http://0.0.0.0:8377", "0.0.0.0", "advertise"),
        ("a", "http://one:8377", "127.0.0.1", "advertise"),
    ],
)
def test_a_name_or_address_that_cannot_work_is_refused(name, url, listening_on, field):
    with pytest.raises(InvalidInputError, match=f"^{field}: "):
        group_settings(name, url, listening_on)


def test_an_address_may_end_in_a_slash():
    assert group_settings("a", "http://[::1]:8377/", "::1").url == "http://[::1]:8377"
