"""A run's arithmetic, which people write as `quantization`, `precision` or `dtype`, and in several spellings."""

import re
from collections.abc import Iterable, Mapping

Labels = Mapping[str, str]

QUANTIZATION, PRECISION = ARITHMETIC = ("quantization", "precision")

_ALSO_PRECISION = ("dtype", "torch_dtype", "data_type", "datatype")
_NONE = "none"
_PLAIN = {QUANTIZATION: _NONE, PRECISION: "fp32"}
_SPELLINGS = {
    spelling: spellings.split()[0]
    for spellings in (
        *("fp32 f32 float32 float single 32", "fp16 f16 float16 half 16", "bf16 bfloat16", "fp64 f64 float64 double"),
        *("int8 i8 qint8", "uint8 u8 quint8", "int4 i4", "uint4 u4", "fp8 f8 float8"),
        f"{_NONE} no false off unquantized unquantised",
    )
    for spelling in spellings.split()
}
_FLOAT = re.compile(r"(?:fp|bf|tf)(?:16|32|64)")


def in_one_spelling(labels: Labels) -> Labels:
    """`precision` is then of floating point, and `quantization` is anything else, or `none`."""
    rest = dict(labels)
    column = next((name for name in (PRECISION, *_ALSO_PRECISION) if name in rest), PRECISION)
    given = [rest.pop(name).removeprefix("torch.") for name in (QUANTIZATION, column) if name in rest]
    if not (kinds := list(dict.fromkeys(_SPELLINGS.get(text, text) for text in given))):
        return rest
    floats = [kind for kind in kinds if _FLOAT.fullmatch(kind)]
    rest[QUANTIZATION] = "+".join(kind for kind in kinds if kind not in (*floats, _NONE)) or _NONE
    if floats:
        rest[PRECISION] = "+".join(kind for kind in floats if kind != "fp32") or "fp32"
    return rest


def plain_if_unset(labels: Labels) -> Labels:
    """Beside runs that name their arithmetic, one that names none is the model as it came."""
    return labels if QUANTIZATION in labels else {**labels, **_PLAIN}


def clashes(one: Labels, other: Labels) -> list[str]:
    return [name for name in ARITHMETIC if name in one and name in other and one[name] != other[name]]


def in_words(names: Iterable[str]) -> list[str]:
    """The two labels of arithmetic are ours, and the user may have written either."""
    return list(dict.fromkeys("number format" if name in ARITHMETIC else name for name in names))
