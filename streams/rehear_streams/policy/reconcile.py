"""The `[reconcile]` table."""

from rehear_streams.fields import Frozen


class Reconcile(Frozen):
    pass
