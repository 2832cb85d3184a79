import base64
import json
from math import prod

import pytest

from benchlake.ingest.readers.tvm.formulas import nominal_flop
from benchlake.ingest.readers.tvm.modules import Module, read_module

PLAIN = [1, 1, 1]  # strides, padding and dilation


@pytest.mark.parametrize(
    ("name", "data", "weights", "rest", "multiply_adds"),
    [
        ("conv2d_nchw.cuda", [2, 3, 10, 12], [4, 3, 3, 3], PLAIN, [2, 10, 12, 4, 3, 9]),
        ("conv2d_nchw_winograd.cuda", [2, 3, 10, 12], [4, 3, 3, 3], PLAIN, [2, 10, 12, 4, 3, 9]),
        ("conv2d_nhwc.gpu", [1, 10, 12, 3], [3, 5, 3, 4], [[2, 1], [0, 1, 2, 3], [1, 2]], [5, 8, 15, 3, 4]),
        ("conv2d_NCHWc.x86", [1, 2, 6, 6, 4], [3, 2, 1, 1, 4, 8], [2, 0, 1], [3, 3, 8, 24]),
        ("conv2d_packed.vta", [2, 1, 6, 6, 4, 16], [1, 1, 3, 3, 16, 16], PLAIN, [8, 36, 9, 256]),
        ("conv1d_ncw.cuda", [1, 2, 20], [3, 2, 5], [[1], [1, 2], [1]], [19, 30]),
        ("conv3d_ndhwc.x86", [1, 4, 5, 6, 2], [2, 2, 2, 2, 3], [1, [0, 0, 0], 1], [3, 4, 5, 48]),
        ("group_conv2d_nchw.cuda", [1, 8, 5, 5], [8, 2, 3, 3], [*PLAIN, 4], [25, 8, 2, 9]),
        ("depthwise_conv2d_nchw.mali", [1, 8, 5, 5], [8, 1, 3, 3], [1, 1, "float32"], [25, 8, 9]),
        ("conv2d", [1, 7, 9, 2], [3, 3, 2, 4], [1, 0, "NHWC", "float32"], [5, 7, 72]),
        ("conv2d_transpose_nchw.cuda", [1, 6, 4, 4], [6, 5, 3, 3], PLAIN, [6, 16, 5, 9]),
        ("conv2d_transpose_packed.vta", [1, 2, 4, 4, 1, 16], [3, 2, 3, 3, 16, 16], PLAIN, [32, 16, 48, 9]),
        ("dense_nopack.x86", [3, 7], [5, 7], [], [3, 7, 5]),
        ("dense_packed.vta", [1, 2, 3, 16], [4, 2, 16, 16], [], [3, 32, 64]),
        ("batch_matmul.x86", [1, 3, 7], [6, 5, 7], [], [6, 3, 7, 5]),
        ("batch_matmul.cuda", [6, 7, 3], [6, 7, 5], [None, "float32", True], [6, 3, 7, 5]),
        ("conv2d_nchw_winograd_without_weight_transform", [2, 3, 10, 12], [4, 4, 3, 3], PLAIN, None),
        ("conv2d_hwcn.cuda", [8, 8, 3, 1], [3, 3, 3, 4], PLAIN, None),
        ("conv2d", [1, 3, 8, 8], [4, 3, 3, 3], PLAIN, None),
        ("conv2d_nchw", [1, 3, 8, 8], [4, 3, 3, 3], [1, "SAME", 1], None),
        ("conv2d_nchw", [1, 3, 8, 8], [4, 3, 3, 3], [0, 1, 1], None),
        ("conv2d_nchw", [1, 3, 1, 1], [4, 3, 7, 7], PLAIN, None),
        ("conv2d_nchw", [1, 3, 8, 8], [4, 3, 3, 3], [], None),
        ("dense", ["any_dim", 7], [5, 7], [], None),
        ("dense", [3, 7], [5, 4], [], None),
        ("matmul", [3, 7], [5, 7], [], None),
    ],
)
def test_nominal_counts(name, data, weights, rest, multiply_adds):
    args = [["TENSOR", data, "float32"], ["TENSOR", weights, "float32"], *rest]
    assert nominal_flop(name, args) == (multiply_adds and 2 * prod(multiply_adds))


def test_a_users_template_over_plain_integers_has_no_count():
    assert nominal_flop("conv2d_nchw", [1, 8, 8, 3, 4]) is None


def saved(body, new):
    """A module as TVM saves it, in the old or the new form. A node is `(kind, fields)`, a list, text or an integer."""
    nodes = [{"type": "None"} if new else {"type_key": ""}]

    def add(item):
        if isinstance(item, int):
            kind, data = "IntImm", {"value": len(nodes) if new else item}
            nodes.extend([{"type": "int", "data": item}] if new else [])
        elif isinstance(item, str):
            kind, data = "String", item
        elif isinstance(item, list):
            kind, data = "Array", [add(part) for part in item]
        else:
            kind, data = item[0], {name: 0 if part is None else add(part) for name, part in item[1].items()}
        if new:
            nodes.append({"type": f"tirx.{kind}", "data": data})
        elif isinstance(data, dict):
            nodes.append({"type_key": f"tir.{kind}", "attrs": {name: str(value) for name, value in data.items()}})
        else:
            nodes.append({"type_key": kind, "repr_str" if kind == "String" else "data": data})
        return len(nodes) - 1

    add(("PrimFunc", {"body": block("root", body)}))
    return encoded(nodes)


def encoded(nodes):
    return base64.b64encode(bytes(8) + json.dumps({"nodes": nodes}).encode()).decode()


def block(name, body):
    return "BlockRealize", {"block": ("Block", {"name_hint": name, "body": body})}


def loop(extent, body):
    return "For", {"extent": extent, "body": body}


def store(operations):
    value = ("BufferLoad", {})
    for _ in range(operations):
        value = "Add", {"a": value, "b": 1}
    return "BufferStore", {"value": value}


@pytest.mark.parametrize("new", [False, True])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ([loop(3, block("few", store(5))), loop(4, loop(5, block("many", store(1))))], Module(35, "many")),
        ([loop(2, block("first", store(3))), loop(3, block("second", store(2)))], Module(12, "first")),
        (block("pick", ("Select", {"true_value": store(2), "false_value": store(7)})), Module(7, "pick")),
        (block("guard", ("IfThenElse", {"then_case": store(2), "else_case": None})), Module(2, "guard")),
        (block("call", ("Call", {"args": [store(1), store(2)]})), Module(3, "call")),
        (loop(9, block("copy", store(0))), Module(None, "copy")),
        (loop(("Var", {}), block("dynamic", store(1))), Module()),
    ],
)
def test_modules_are_counted_as_written(body, expected, new):
    assert read_module(saved(body, new)) == expected


def graph(*nodes):
    return encoded([{"type": "None"}, *({"type": kind, "data": data} for kind, data in nodes)])


def test_shared_nodes_count_each_time_but_are_walked_once():
    doubling = [("Add", {"a": index, "b": index}) for index in range(50)]
    assert read_module(graph(*doubling, ("PrimFunc", {"body": 50}))).flop == 2**50 - 1


@pytest.mark.parametrize(
    "module", ["", "not base64!", graph(("PrimFunc", {"body": 1})), graph(("PrimFunc", {"body": 9}))]
)
def test_an_unreadable_module_has_no_count(module):
    assert read_module(module) == Module()
