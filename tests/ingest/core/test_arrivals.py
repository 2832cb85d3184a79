"""What an upload brought, for the link to its chart."""

from pathlib import Path

from benchlake.analysis.arrivals import arrivals
from benchlake.analysis.scope import Scope
from benchlake.ingest.staging import StagedUpload
from benchlake.lake.snapshot import open_lake
from tests.ingest.core.test_following import trial

PROFILE = Path(__file__).parents[1] / "fixtures/tf_profile/timeline.json"


def test_each_kind_of_data_is_found_however_many_the_files(benchlake):
    benchlake.ingest({"before.csv": "latency_ms\n99\n"})
    files = {f"{n}.csv": f"power_w,p99_latency_ms\n3,{n + 1}\n".encode() for n in range(21)}
    files |= {"tuning.log": trial(0).encode(), "timeline.json": PROFILE.read_bytes()}
    StagedUpload(files.items()).store(benchlake.lake)
    lake = open_lake(benchlake.lake)
    samples, *others = arrivals(lake, list(files))
    assert (samples.metric, Scope(lake, "samples", "latency_s", (samples.condition,)).runs.height) == ("latency_s", 21)
    assert [(other.view, other.experiments) for other in others] == [
        ("trials", ["tuning.log"]),
        ("layers", ["timeline.json"]),
    ]
