"""Apart from the other API tests, since its fixture runs around each test of a module."""

from services.api.test_replay import *  # noqa: F403
from services.api.test_replay import _back_to_the_first_generation  # noqa: F401
