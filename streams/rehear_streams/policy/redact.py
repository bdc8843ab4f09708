"""The `[redact]` table."""

from rehear_streams.fields import Frozen


class Redact(Frozen):
    pass
