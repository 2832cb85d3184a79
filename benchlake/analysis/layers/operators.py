"""What runtimes call the same work: `Gemm`, `FullyConnected`, `aten::addmm` and `MatMulInteger` are all `MatMul`."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

UNKNOWN = "(unknown)"

# The first that fits counts, so a fused operator goes by its heaviest part. They see a name in lower case, with a space
# for each separator.
_KINDS = {
    "ForeignNode": r"^(?!.*reformat(?:ting|ter)).*foreignnode",
    "Reorder": r"reformat|reorder|layout transform|nchwtonhwc|nhwctonchw",
    "Attention": r"attention$|attention (?:forward|backward|for)|scaled ?dot ?product|\bsdpa\b|\bfmha",
    "ConvTranspose": r"deconv|conv\w* ?transpose|transpose ?conv|convolutionbackpropdata",
    "Conv": r"conv(?!er)|\bfprop\b|\b[wd]grad\b|\b[shi]\d*cudnn\b|winograd|\bfft2d [rc]2[rc]\b",
    "MatMul": r"mat ?mul|gem[mv]|fully ?connected|\bdense\b|\bq?linear\b|addmm|\bb?mm\b|baddbmm|inner ?product|einsum",
    "LayerNormalization": r"layer ?norm|\bmvn\b",
    "BatchNormalization": r"batch ?norm|\bbn [fb]w\b",
    "Softmax": r"soft ?max",
    "MaxPool": r"max ?pool",
    "AveragePool": r"(?:avg|average) ?pool",
    "Quantize": r"quantiz",
    "Resize": r"resize(?:$| ?[bn])|interpolate|upsample",
    "Gather": r"gather|embedding|index select|\btake\b",
    "Concat": r"concat|\bcat\b",
    "Gelu": r"gelu",
    "Relu": r"relu|clamp min",
    "Sigmoid": r"sigmoid|logistic",
    "Transpose": r"transpose|permute|^t$",
    "Reshape": r"reshape|flatten|squeeze|\bview\b",
    "Cast": r"\bcast\b|\bconvert\b|to copy",
    "Add": r"\b(?:qlinear|bias)?add(?:v2)?\b",
    "Mul": r"\b(?:qlinear)?mul(?:tiply)?\b",
    "Sub": r"\bsub(?:tract)?\b",
    "Div": r"\b(?:real)?div(?:ide)?\b",
}
_PATTERNS = [(kind, re.compile(pattern)) for kind, pattern in _KINDS.items()]


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name[:500].lower().removeprefix("aten::")).strip()


@lru_cache(maxsize=4096)
def kind_of(name: str) -> str | None:
    """Of an operator, or of a layer or kernel whose name tells."""
    words = _words(name)
    return next((kind for kind, pattern in _PATTERNS if pattern.search(words)), None)


def shared_names(base: Collection[str], new: Collection[str]) -> dict[str, str]:
    """A name for each operator of two sides. It keeps its own, unless the sides do that kind of work by other names."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for name in {*base, *new}:
        kinds[kind_of(name) or _words(name).replace(" ", "")].add(name)
    names: dict[str, str] = {}
    for kind, members in kinds.items():
        ours, theirs = members.intersection(base), members.intersection(new)
        is_renamed = ours and theirs and ours != theirs
        names |= {name: (kind if kind in _KINDS else min(ours)) if is_renamed else name for name in members}
    return names
