"""The tables of Coral's benchmark scripts: a run a row, its mean in ms, separated by spaces despite the name .csv.

MODEL IMAGE INFERENCE_TIME
tiny_quant_edgetpu.tflite bird.bmp 2.4
tiny_quant.tflite bird.bmp 31.5
"""

import os
import re
from collections.abc import Iterator

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import model_name, stated, summaries
from benchlake.ingest.readers.tools.console import filled_rows
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.spelling import number, seconds
from benchlake.lake.records import Run

_HOST = re.compile(r"_(?:reference_(.+?)|benchmarks_(.+)_\d+-\d+)\.csv(?:\.gz)?$", re.IGNORECASE)
_TIMES = ("INFERENCE_TIME", "TRAINING_TIME")


def recognise(log: Log) -> bool:
    if "_TIME" not in log.head[:256].upper() or not (header := _header(log)):
        return False
    # Anyone's table can be headed model,inference_time, in any unit. It takes two signs to show that it is Coral's.
    signs = (header.delimiter == " ", header.cells[0].isupper(), ".tflite" in log.head.lower(), bool(_host(log)))
    return sum(signs) >= 2


def read(log: Log) -> Iterator[Run]:
    header = _header(log)
    if header is None:
        raise BadFile("no line is headed MODEL ... INFERENCE_TIME")
    names = [cell.upper() for cell in header.cells]
    if "DATA_SET" in names or names[-1] == "TRAINING_TIME":
        raise Declined(
            "it times training on the device, in seconds or in ms depending on the library. "
            "Save it as a table with the unit in its header, such as model,total_time_s"
        )
    rows = list(filled_rows(log, header))
    decimal = delimited.decimal_mark(log, header.delimiter, ((line, cells[-1]) for line, cells in rows))
    for line, cells in rows:
        try:
            if len(cells) != len(names):
                raise ValueError(f"{len(cells)} cells, where the header has {len(names)}")
            if (ms := number(cells[-1], decimal)) < 0:
                raise ValueError(f"a time of {cells[-1]} ms is below 0")
        except ValueError as error:
            log.skip(line, str(error))
            continue
        row, model = dict(zip(names, cells, strict=True)), model_name(cells[0]) or ""
        yield Run(
            tool="coral",
            model=model,
            device="TPU" if "edgetpu" in model.lower() else "CPU",
            host=_host(log),
            params=stated(model_path=cells[0], image=row.get("IMAGE") or row.get("IMAGE_NAME")),
            summaries=summaries("latency_s", {"mean": seconds(ms, "ms")}),
        )


def _header(log: Log) -> delimited.Header | None:
    def fits(cells: list[str]) -> bool:
        return len(cells) > 1 and cells[0].upper() == "MODEL" and cells[-1].upper() in _TIMES

    for line, text in enumerate(log.head.replace('"', "").split("\n")[: delimited.HEADER_LINES], 1):
        if fits(text.split()) and "\t" not in text:
            return delimited.Header(line, " ", text.split())
    return delimited.find_header(log.head, fits)


def _host(log: Log) -> str | None:
    match = _HOST.search(os.path.basename(log.path))
    return match and (match[1] or match[2])


READER = Reader("coral_csv", "Coral's benchmark tables: MODEL ... INFERENCE_TIME", recognise, read, marks=("_TIME",))
