"""The errors of a call that meets a partition on the move."""

from rehear_streams.domain.errors import BehindError


class NotHeldError(BehindError):
    """The call did not run, because the member that was tried does not hold the partition now."""
