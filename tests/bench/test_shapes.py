"""Sweeps over shapes, as a dry run lists them."""

import pytest


def cells(benchlake, *words):
    rows = benchlake.rows("bench", "openvino", "relu_act", *words, "--dry-run")
    return [{name: value for name, value in row["params"].items() if name not in ("mode", "timed")} for row in rows]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--shape=1x16", [{"shape": "1x16"}]),
        ("--shape=1x16,1x128,1x16", [{"shape": "1xD1", "dim1": size} for size in (16, 128)]),
        ("--shape=1x16 --shape=1x128", [{"shape": "1xD1", "dim1": size} for size in (16, 128)]),
        ("--shape=1x16,8x16", [{"shape": "Nx16", "batch_size": size} for size in (1, 8)]),
        ("--shape=1x16,8x16 --batch-size=2", [{"shape": "Nx16", "batch_size": 2}]),
        ("--shape=1x3x8x8,1x3x9x9", [{"shape": "1x3xD2xD2", "dim2": size} for size in (8, 9)]),
        ("--shape=1x4,1x4x4", [{"shape": "1x4"}, {"shape": "1x4x4"}]),
        ("--shape=a=1x4,b=7", [{"shape": "a=1x4,b=7"}]),
        (
            "--shape=ids=1x4,1x8 --shape=mask=1x4,1x8 --shape=past=1x2,1x3 --shape=beam=1 --batch-size=2",
            [
                {"shape": "beam=N,ids=NxD1,mask=NxD1,past=NxD1_2", "batch_size": 2, "dim1": size, "dim1_2": past}
                for size, past in ((4, 2), (8, 3))
            ],
        ),
    ],
)
def test_a_dimension_that_varies_is_a_number(benchlake, words, expected):
    assert cells(benchlake, *words.split()) == expected


def test_each_cell_has_a_command_for_its_own_shape(benchlake):
    rows = benchlake.rows("bench", "openvino", "relu_act", "--shape=a=1x4,1x8", "--shape=2x2", "--dry-run")
    assert "--shape a=1x8 --shape 2x2 " in rows[1]["command"]


def test_lists_that_cannot_go_in_step_are_refused(benchlake):
    result = benchlake("bench", "openvino", "relu_act", "--shape=a=1x4,1x8,1x9", "--shape=b=1x4,1x8")
    assert result.status == 2 and "in step" in result.said
