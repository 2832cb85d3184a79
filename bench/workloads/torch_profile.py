"""A torch model's operators under torch.profiler, each with the module that it ran in. Only the worker imports this."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, record_function

from benchlake.bench.clocked import LoadedModel
from benchlake.ingest.readers.profiles.torch_trace import MODULE, STEP


def write_trace(model: LoadedModel, passes: int, path: str, on_gpu: bool, eager: bool) -> None:
    """Step 0 is the warm-up. A compiled model has no modules left, and a hook would only have it compiled again."""
    activities = [ProfilerActivity.CPU, *[ProfilerActivity.CUDA] * on_gpu]
    if eager and isinstance(model.subject, torch.fx.GraphModule):
        _name_nodes(model.subject)
    call = model.new_call()
    with model.within(), _named_modules(model.subject, eager), profile(activities=activities) as profiler:
        for step in range(passes + 1):
            with record_function(f"{STEP}{step}"):
                call()
    profiler.export_chrome_trace(path)
    if not eager:  # torch.compile gives up after eight shapes
        torch.compiler.reset()


@contextmanager
def _named_modules(net: Any, wanted: bool) -> Iterator[None]:
    """By global hooks, since a Transformer layer leaves its fast path for a hook of its own."""
    names = {id(module): name for name, module in net.named_modules() if name} if wanted else {}
    spans = []

    def enter(module: Any, inputs: Any) -> None:
        if id(module) in names:
            spans.append(record_function(MODULE + names[id(module)]).__enter__())

    def leave(module: Any, inputs: Any, outputs: Any) -> None:
        if id(module) in names:
            spans.pop().__exit__(None, None, None)

    hooks = nn.modules.module
    added = [hooks.register_module_forward_pre_hook(enter), hooks.register_module_forward_hook(leave)] if names else []
    try:
        yield
    finally:
        for hook in added:
            hook.remove()


def _name_nodes(net: Any) -> None:
    """An exported program calls no modules, but each of its nodes remembers its own."""
    graph, spans = net.graph, torch.ops.profiler
    for node in list(graph.nodes):
        stack = list((node.meta.get("nn_module_stack") or {}).values())
        if node.op == "call_function" and stack and (name := stack[-1][0]):
            with graph.inserting_before(node):
                span = graph.call_function(spans._record_function_enter_new.default, (MODULE + name,))
            with graph.inserting_after(node):
                graph.call_function(spans._record_function_exit._RecordFunction, (span,))
    net.recompile()
