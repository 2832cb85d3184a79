"""The families of the 41 micro-models, in the order in which they are usually shown."""

from collections.abc import Iterable

_BASES = {
    "single-op": ("relu_act", "leaky_relu_act", "tanh_act", "sigmoid_act", "scalar_mult"),
    "dense": ("small_dense", "big_dense"),
    "conv": tuple(f"{kind}_conv2d" for kind in ("simple", "dilated", "strided", "big", "small", "many", "few")),
}
OTHERS = "other"


def families(models: Iterable[str]) -> dict[str, list[str]]:
    """The models by family, those of none under `OTHERS`. A name matches whole: `relu_act` is inside five others."""
    left = set(models)
    found = {}
    for family, bases in _BASES.items():
        names = [base + stack for base in bases for stack in ("", "_stacked3", "_stacked8")]
        found[family] = [name for name in names if name in left]
        left.difference_update(names)
    return {family: names for family, names in {**found, OTHERS: sorted(left)}.items() if names}
