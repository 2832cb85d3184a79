"""The options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchlake.api.lake import DEFAULT_FOLDER

DEFAULT_LAKE = Path(DEFAULT_FOLDER)
INTERRUPTED = 130  # the exit status after Ctrl-C


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    MARKDOWN = "markdown"
    LATEX = "latex"


LakeOption = Annotated[Path, typer.Option("--lake", envvar="BENCHLAKE_LAKE", metavar="DIR", help="The lake's folder.")]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]
WhereOption = Annotated[
    str | None,
    typer.Option("--where", metavar="SQL", help="A condition, such as \"device = 'CPU' AND batch_size > 4\"."),
]
ByOption = Annotated[
    str | None,
    typer.Option("--by", metavar="A,B", help="Columns or parameters to group by. By default, whatever varies."),
]
MetricOption = Annotated[
    str | None,
    typer.Option("--metric", metavar="M", help="Such as latency_s. It may be left out if the lake has only one."),
]
WarmupOption = Annotated[
    int, typer.Option("--warmup", metavar="K", min=0, max=2**62, help="Drop the first K iterations of every round.")
]
ThresholdOption = Annotated[
    float | None,
    typer.Option(
        "--threshold",
        help="The least change that matters. By default 0.03 (3%), or 0.005 for accuracy or loss.",
    ),
]
