"""A run's arithmetic, which people write as `quantization`, `precision` or `dtype`, and in several spellings."""

import re
from collections.abc import Iterable, Mapping

Labels = Mapping[str, str]

QUANTIZATION, PRECISION = ARITHMETIC = ("quantization", "precision")

_COLUMNS = (
    (QUANTIZATION, "quantisation", "quant"),
    (PRECISION, "dtype", "torch_dtype", "data_type", "datatype"),
)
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
_IN_A_NAME = re.compile(r"(?<![a-z\d])(?:(?:fp?|bf|tf|b?float)(?:16|32|64)|(?:fp|nf|u?int)[48]|awq|gptq)(?![a-z\d])")
_SAYS_QUANTISED = re.compile(r"(?<![a-z])(?:quant|u?int[48]|i?q\d|[nf][fp][48]|awq|gptq|ptq|qat|qdq|\d-?bit|w\da\d)")


def in_one_spelling(labels: Labels) -> Labels:
    """`precision` is then of floating point, and `quantization` is anything else, or `none`."""
    rest = dict(labels)
    columns = [next((name for name in names if name in rest), "") for names in _COLUMNS]
    given = [rest.pop(name).removeprefix("torch.") for name in columns if name]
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


def named_in(names: Iterable[str]) -> Labels:
    """The arithmetic of the first name that has just one, as the folder `resnet-int8` has."""
    found = (set(_IN_A_NAME.findall(name.casefold())) for name in names)
    return next((in_one_spelling({PRECISION: words.pop()}) for words in found if len(words) == 1), {})


def as_it_came(model: str, runs: Iterable[Labels], is_one_file: bool) -> Labels:
    """The arithmetic that a model's accuracy is of if it names none, given the runs of that model that do.

    It is unquantised, unless the model's name stands for a quantised file. Of several precisions it is fp32.
    """
    runs = [labels for labels in runs if QUANTIZATION in labels]
    kinds = {labels[QUANTIZATION] for labels in runs}
    kind = kinds.pop() if len(kinds) == 1 and (is_one_file or _SAYS_QUANTISED.search(model)) else _NONE
    precisions = {labels.get(PRECISION) for labels in runs if labels[QUANTIZATION] == kind} - {None}
    return {QUANTIZATION: kind} if len(precisions) == 1 else {**_PLAIN, QUANTIZATION: kind}


def clashes(one: Labels, other: Labels) -> list[str]:
    return [name for name in ARITHMETIC if name in one and name in other and one[name] != other[name]]


def in_words(names: Iterable[str]) -> list[str]:
    """The two labels of arithmetic are ours, and the user may have written either."""
    return list(dict.fromkeys("number format" if name in ARITHMETIC else name for name in names))
