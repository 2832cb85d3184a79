"""What must be said wherever some runs are shown: that they are made up or derived, and their notes."""

import polars as pl

from benchlake.analysis.derived import METRIC, SOURCE
from benchlake.notices import Notice

SYNTHETIC = Notice(
    "synthetic", "Synthetic data: the experiments named synthetic were made up by a seeded script, not measured."
)
_NAMED_MODELS = 3  # in front of a note that is about only some of the models
_MOST_NOTES = 10


def caveats(runs: pl.DataFrame) -> list[Notice]:
    noted = runs.drop_nulls("note").group_by("note", maintain_order=True)
    notes = noted.agg(pl.col("model").drop_nulls().unique().sort())
    found = [SYNTHETIC] if runs["experiment"].str.contains("(^|/)synthetic").any() else []
    for note, models in notes.head(_MOST_NOTES).rows():
        few = len(models) <= _NAMED_MODELS and len(models) < runs["model"].n_unique()
        found.append(Notice("note", note, subjects=tuple(models) if few else ()))
    if notes.height > _MOST_NOTES:
        found.append(Notice("note", f"There are {notes.height - _MOST_NOTES:,} more notes in the view `runs`."))
    if SOURCE in runs.columns and (derived := runs.drop_nulls(SOURCE)).height:
        sources = " or ".join(derived[SOURCE].unique().sort())
        where = "" if derived.height == runs.height else ", for the runs that did not measure it"
        message = f"{derived[METRIC][0]} is derived from batch_size and {sources}{where}."
        found.append(Notice("derived", message, level="info"))
    return found
