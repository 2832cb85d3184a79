"""`bench bisect`: `bench` measures, and `compare` decides."""

from benchlake.api.bisecting.answer import bisect
from benchlake.api.bisecting.duels import BisectQuestion

__all__ = ["BisectQuestion", "bisect"]
