"""Parameters that only number the repeats of one configuration, as `seed` does."""

import re

from benchlake.analysis.parameters import PREFIX, SEED
from benchlake.analysis.scope import Scope

_SEED = re.compile(SEED)


def is_seed(name: str) -> bool:
    """Whether a parameter's name says that it numbers repeats."""
    return bool(_SEED.fullmatch(name.removeprefix(PREFIX).lower()))


def seeds_of(scope: Scope) -> list[str]:
    """The numeric parameters with such a name that some runs of a scope of samples have."""
    names = scope.parameters_in_use if scope.view == "samples" else []
    return [name for name in names if is_seed(name) and scope.parameters[name].numeric]


def has_one_round_a_run(scope: Scope) -> bool:
    query = f"FROM ({scope.sql(['run_id', 'round'])}) SELECT run_id GROUP BY 1 HAVING min(round) < max(round) LIMIT 1"
    return scope.lake.remember(query, lambda: scope.lake.frame(query).is_empty())
