"""Storing which way a metric is better, where its name does not say or says wrong."""

from pathlib import Path

from benchlake.lake.change import change
from benchlake.metrics import Direction


def set_direction(folder: Path, name: str, better: Direction | None) -> None:
    """With None, the name decides again."""
    with change(folder) as lake:
        others = {other: way for other, way in lake.manifest.directions.items() if other != name}
        lake.set_directions(others | {name: better} if better else others)
