"""What one space gives to a ranking over several."""

from typing import NamedTuple

from rehear_projections.recall.hits import Hit
from rehear_projections.recall.merging import Placed
from rehear_streams.domain.chains import START


class Share(NamedTuple):
    core: list[Hit]
    found: list[Placed]
    epoch: int = START
    """The space's last revision when it was read."""
    behind: bool = False
