from pytest import approx

from benchlake import Lake
from benchlake.lake.records import Run, Samples


def test_one_round_has_its_own_mean_in_every_answer_however_its_fifths_fall(benchlake):
    times = {"CPU": [100, 10, 10, 10, 10, 10], "GPU": [22] * 6}
    benchlake.store(
        *(
            Run(
                model="net",
                device=name,
                params={"batch_size": 1},
                samples=[Samples("latency_s", own, iteration=range(6))],
            )
            for name, own in times.items()
        )
    )
    lake, sides = Lake(benchlake.lake), {"base": "device = 'CPU'", "new": "device = 'GPU'"}
    assert lake.compare("latency_s", **sides).table["ratio"].item() == approx(22 / 25)
    assert lake.compare("throughput_per_s", **sides).table["ratio"].item() == approx(25 / 22)
    assert lake.choose("latency_s").table.select("device", "value").rows() == [("GPU", 22), ("CPU", 25)]
