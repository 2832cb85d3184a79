"""Parameters as typed columns."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from benchlake.lake.quoting import literal

# Names that results have beside their keys. A parameter so named is `params.K`, as one named like a column is.
_RESERVED = {
    *("basis", "group_id", "label", "mixed", "varied", "experiments", "notes", "runs", "flags", "status", "error"),
    *("count", "min", "mean", "median", "max", "std", "unit", "units", "term", "points", "ratio", "rank"),
    *("std_pop", "q1", "q3", "p90", "p99", "whisker_lo", "whisker_hi", "unit_mean", "unit_std", "ci_low", "ci_high"),
    *("base_mean", "new_mean", "verdict", "rounds_needed", "reason", "higher_is_better", "standing", "times_best"),
    *("estimate", "std_error", "r2", "cv_error", "fitted", "residual", "extrapolated"),
    *("prediction", "prediction_low", "prediction_high"),
    *("statistic", "tail_statistic", "tail_ratio", "tail_low", "tail_high", "tail_verdict", "tail_far_worse"),
    *("new_side", "variant_name", "base_experiments", "new_experiments", "worse_by", "unmatched", "run_ids"),
    *("benchmarks", "left_out", "lead", "unrepeated_quality"),
    *("derived_from", "meets", "pareto", "tie"),
}
PREFIX = "params."
SEED = r"(?:random_|rng_)?(?:seed|run|repeat|repetition|rep|trial|replicate|round)(?:_?id|_?idx|_?index)?"
A_SEED = f'(?i)"(?:{SEED})":[-0-9]+'  # in the text of `params`


@dataclass(frozen=True)
class Parameter:
    """`column` is its name in frames and conditions: its own, or `params.K` where a column has that name."""

    name: str
    column: str
    sql_type: str
    numeric: bool = False  # also where some of its numbers are text, to keep their spelling

    @property
    def sql(self) -> str:
        """Its typed value, on any view that has `params`."""
        key = self.name if self.name.isidentifier() else "/" + self.name.replace("~", "~0").replace("/", "~1")
        text = f"(params->>{literal(key)})"
        return text if self.sql_type == "VARCHAR" else f"TRY_CAST({text[1:-1]} AS {self.sql_type})"


def column_names(names: Iterable[str], columns: Collection[str]) -> dict[str, str]:
    """The column of each parameter, in the order of their names. None is one of `columns`."""
    found, taken = {}, {*columns, *_RESERVED}
    for name in sorted(names):
        column = name
        while column.lower() in taken:  # DuckDB's names ignore case
            column = PREFIX + column
        taken.add(column.lower())
        found[name] = column
    return found
