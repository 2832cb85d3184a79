"""What a profile says of itself beside its layers. A run keeps that in its `env`, under `profile`."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import msgspec

ENV_KEY = "profile"


@dataclass(frozen=True)
class ProfileFacts:
    """`passes` is how many passes of the model a layer's time adds up: 1 for a mean, and None where it is not known.

    `total_s` is the time of those passes, by clock. `partial` says that the tool listed only some of the layers, and
    `cold` that the one pass was the first, which is a warm-up.
    """

    total_s: dict[str, float] = field(default_factory=dict)
    passes: int | None = 1
    partial: bool = False
    cold: bool = False

    @property
    def env(self) -> dict[str, Any]:
        return {ENV_KEY: asdict(self)}

    @classmethod
    def stored(cls, env: str) -> Self:
        """From a run's `env`, in which a user may have put anything."""
        try:
            return msgspec.convert(json.loads(env).get(ENV_KEY, {}), cls)
        except msgspec.ValidationError:
            return cls()
