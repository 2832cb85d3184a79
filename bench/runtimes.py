"""The runtimes that runners load, and how to get each."""

import importlib
import sys
from dataclasses import dataclass
from typing import Any

from benchlake.bench.runner import Absent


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
            raise Absent(f"{self.module} cannot be loaded ({error}). Install it: pip install {self.install}") from error


OPENVINO = Runtime("openvino", "openvino", unwanted=("openvino_telemetry",))
LITERT = Runtime("ai_edge_litert", "ai-edge-litert")
TVM = Runtime("tvm", "apache-tvm==0.27.0.post1 apache-tvm-ffi==0.1.14.post1", unwanted=("torch",))  # saves seconds
XGBOOST = Runtime("xgboost", "xgboost-cpu")
TORCH = Runtime("torch", "torch")
