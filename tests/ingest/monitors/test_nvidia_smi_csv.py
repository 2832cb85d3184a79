import re

import pytest

MIB = 2**20
SERIES = {
    "gpu0 gpu_util_pct": {0: 87, 2.5: 93},
    "gpu0 memory_used_bytes": {0: 9120 * MIB, 2.5: 9216 * MIB},
    "gpu0 temperature_c": {0: 66, 2.5: 68},
    "gpu0 power_w": {0: 231.25, 2.5: 240.5},
    "gpu1 gpu_util_pct": {0: 0, 2.5: 2},
    "gpu1 memory_used_bytes": {0: 4 * MIB, 2.5: 4 * MIB},
    "gpu1 temperature_c": {0: 31, 2.5: 31},
    "gpu1 power_w": {2.5: 19.75},
}
DATE = r"(\d{4})/(\d\d)/(\d\d)"
SAVED = {
    "as written": lambda text: text,
    "with nounits": lambda text: re.sub(r"(\d) (%|MiB|W)", r"\1", text),
    "with repeated headers and empty rows": lambda text: text.replace("\n2", "\n\n,,,\n" + text.split("\n")[0] + "\n2"),
    "in upper case": lambda text: text.upper(),
    "with tabs": lambda text: text.replace(", ", "\t"),
    "with bare commas and ISO dates": lambda text: re.sub(DATE + " ", r"\1-\2-\3T", text.replace(", ", ",")),
    "in Germany": lambda text: re.sub(DATE, r"\3.\2.\1", re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(", ", ";"))),
    "in Britain": lambda text: re.sub(DATE, r"\3/\2/\1", text),
    "in the USA": lambda text: (
        re.sub(DATE, r"\2/\3/\1", text)
        .replace("23:59:59.250", "11:59:59.250 PM")
        .replace("00:00:01.750", "12:00:01.750 AM")
    ),
}
UNNUMBERED = "utilization.gpu [%], memory.used [MiB]\n90 %, 5 MiB\n1 %, 5 MiB\n80 %, 5 MiB\n2 %, 5 MiB\n"


@pytest.mark.parametrize("saved", SAVED)
def test_a_series_for_each_gpu_however_it_was_saved(benchlake, series, log, saved):
    assert series(SAVED[saved](log), "--strict") == SERIES
    query = "SELECT tool, device, started_at::TEXT, note FROM runs"
    assert benchlake.sql(query) == [("nvidia-smi", "GPU", "2025-01-31 23:59:59.25", None)]


@pytest.mark.parametrize("cut", ["75 W\n", " W\n", ", 31, 19.75 W\n"])
def test_a_row_that_is_cut_short_is_a_bad_line(benchlake, series, log, cut):
    assert series(log.removesuffix(cut))["gpu1 gpu_util_pct"] == {0: 0}
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(1,)]


def test_bus_ids_number_the_gpus_as_they_first_appear(series, log):
    assert (
        series(log.replace("index", "pci.bus_id").replace(", 0, ", ", 0:B3, ").replace(", 1, ", ", 0:17, ")) == SERIES
    )


def test_rows_are_dealt_in_turn_past_prompts_and_damage(benchlake, series):
    text = "$ nvidia-smi --query-gpu=utilization.gpu,memory.used\n" + UNNUMBERED.replace("1 %, 5 MiB", "1 %, 5")
    found = series(text, "--param", "gpus=2", "--param", "interval_s=10")
    assert found["gpu0 gpu_util_pct"] == {0: 90, 10: 80}
    assert found["gpu1 gpu_util_pct"] == {10: 2}
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(2,)]


def test_a_later_header_may_order_its_columns_otherwise(series):
    text = UNNUMBERED + "memory.used [MiB], utilization.gpu [%]\n7 MiB, 55 %\n"
    assert series(text, "--param", "gpus=1", "--param", "interval_s=1")["gpu0 gpu_util_pct"][4] == 55


@pytest.mark.parametrize(
    ("change", "words", "remedy"),
    [
        (lambda log: log.partition("\n")[2], [], "has no header"),
        (lambda log: log.replace("index", "pstate"), [], "gpus"),
        (lambda log: UNNUMBERED, [], "interval_s"),
        (lambda log: UNNUMBERED, ["--param", "interval_s=1"], "gpus"),
        (lambda log: UNNUMBERED, ["--param", "interval_s=1", "--param", "gpus=0"], "whole number above 0"),
        (lambda log: UNNUMBERED, ["--param", "interval_s=soon", "--param", "gpus=1"], "seconds above 0"),
        (lambda log: log.replace("2025/01/31", "01/02/2025"), [], "the day or the month"),
        (lambda log: re.sub(DATE + r" \d\d:", "", log), [], "not a date and a time"),
        (lambda log: log.replace(", ", ";").replace("9120", "9,120"), [], "--decimal"),
    ],
)
def test_what_would_take_a_guess_names_the_remedy(benchlake, log, change, words, remedy):
    assert remedy in benchlake.ingest({"gpus.csv": change(log)}, *words, status=1).said


@pytest.mark.parametrize(
    "table",
    ["model,latency_ms,power.draw [W]\na,5,70\n", "timestamp, latency_ms\n2025/01/31 10:00:00.000, 5\n"],
)
def test_a_users_own_table_is_left_to_the_table_reader(benchlake, table):
    benchlake.ingest({"mine.csv": table})
    assert benchlake.sql("SELECT format FROM sources") == [("table",)]


def polls(column, cards, apart_ms=12, seconds=3):
    rows = (
        f"2025/03/04 10:00:{second:02}.{100 + place * apart_ms}, {card}, {240 - 230 * place} W\n"
        for second in range(seconds)
        for place, card in enumerate(cards)
    )
    return f"timestamp, {column}, power.draw.average [W]\n" + "".join(rows)


@pytest.mark.parametrize(
    ("column", "cards"), [("name", ["Big", "Small"]), ("serial", ["71", "72"]), ("memory.total [MiB]", ["9", "4"])]
)
def test_whatever_tells_unnumbered_cards_apart_does(series, column, cards):
    found = series(polls(column, cards))
    assert {name: set(values.values()) for name, values in found.items()} == {
        "gpu0 power_w": {240},
        "gpu1 power_w": {10},
    }


@pytest.mark.parametrize(("apart_ms", "seconds"), [(12, 3), (90, 3), (12, 2)])
def test_cards_that_look_alike_are_never_one_sensor(benchlake, apart_ms, seconds):
    assert "gpus" in benchlake.ingest({"gpus.csv": polls("name", ["Big", "Big"], apart_ms, seconds)}, status=1).said


def test_one_card_may_be_polled_quickly_and_stall(series):
    times = [*range(0, 4000, 100), *range(5000, 9000, 100)]
    rows = "".join(f"2025/03/04 10:00:{ms / 1000:06.3f}, 50 W\n" for ms in times)
    assert len(series("timestamp, power.draw [W]\n" + rows)["gpu0 power_w"]) == 80
