"""The `[extractor]` table."""

from rehear_streams.fields import Frozen


class Extractor(Frozen):
    pass
