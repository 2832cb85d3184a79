"""A library that a runner loads, and how to get it."""

import importlib
import sys
from dataclasses import dataclass
from typing import Any

from benchlake.bench.errors import MissingRequirement


@dataclass(frozen=True)
class Runtime:
    """`unwanted` are modules that it would import if it could, and does without. Only a worker loads a runtime."""

    module: str
    install: str
    unwanted: tuple[str, ...] = ()

    def load(self) -> Any:
        sys.modules.update(dict.fromkeys(self.unwanted))  # type: ignore[arg-type]
        try:
            return importlib.import_module(self.module)
        except (ImportError, OSError) as error:
            cause = f"{self.module} cannot be loaded ({error})."
            raise MissingRequirement(cause, f"Install it: pip install {self.install}") from error
