"""The experiment of a file that is given none."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.folder_names import device_folder, folders_of, is_repeat
from benchlake.ingest.sources.index import SourceIndex
from benchlake.ingest.sources.parsing import FileReading
from benchlake.lake.labels import storable


class DefaultExperiments:
    def __init__(self, files: Sequence[InputFile]) -> None:
        self._sharing = Counter(ending for file in files if file.named for ending in _endings(file))

    def of(self, file: InputFile, reading: FileReading, index: SourceIndex) -> str:
        return self._of_named(file, index) if file.named else _of_folders(file, reading)

    def _of_named(self, file: InputFile, index: SourceIndex) -> str:
        """Its name, with as many of its folders as part it from every other file that was named, now or earlier."""
        endings, path = _endings(file), file.location.path
        for source in index.by_path.get(path, ()):
            if source.experiment in endings:
                return source.experiment
        for ending in endings:
            if self._sharing[ending] == 1 and all(source.removed for source in index.by_experiment.get(ending, ())):
                return ending
        return endings[-1]


def _endings(file: InputFile) -> list[str]:
    """`c.csv`, `b/c.csv` and `a/b/c.csv`."""
    parts = storable(os.path.join("uploads", file.name) if file.top else file.name).split(os.sep)
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]


def _of_folders(file: InputFile, reading: FileReading) -> str:
    """The folders from the one that was named down to the file's own, less labels and repeats."""
    folders, device = folders_of(file), reading.recipe.folder_device
    left_out = {*reading.log.label_folders, *(up for up, name in enumerate(folders[:-1]) if is_repeat(name))}
    if device and all(run["device"] == device for run in reading.rows.runs) and (found := device_folder(file)):
        left_out.add(found[0])
    return "/".join([name for up, name in enumerate(folders) if up not in left_out][::-1]) or folders[-1]
