"""Meters on made-up sysfs trees and a made-up clock, and the real NVML binding on a stub of the driver."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from benchlake.bench import machine
from benchlake.bench.meters.monitor import Monitor, find_meters
from benchlake.bench.meters.window import WindowEdge


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


def opened(name, clock):
    meters = find_meters(clock)
    monitor = Monitor(meters.found, meters.named([name]), 1.0, clock)
    monitor.at(WindowEdge.BEGIN)
    return monitor


def readings(monitor, metric):
    return {series.sensor: series.values for series in monitor.readings(0) if series.metric == metric}


def test_rapl_adds_up_packages_alone(sysfs, clock):
    zones = {"intel-rapl:0": "package-0", "intel-rapl:1": "package-1", "intel-rapl:0:0": "core"}
    zones |= {"intel-rapl:0:1": "dram", "intel-rapl:2": "psys", "intel-rapl-mmio:0": "package-0"}
    for zone, name in zones.items():
        sysfs.rapl(zone, name, 5)
    monitor = opened("rapl", clock)
    for (zone, name), joules in zip(zones.items(), (25, 15, 17, 9, 90, 25), strict=True):
        sysfs.rapl(zone, name, joules)
    clock.now += 2
    assert monitor.at(WindowEdge.END).joules == 30
    assert monitor.info().domain == "rapl:package-0+package-1"
    assert readings(monitor, "power_w") == {"package-0": [10], "package-1": [5], "dram-0": [2]}


def test_rapl_survives_many_wraps(sysfs, clock):
    sysfs.rapl("intel-rapl:0", "package-0", 900)
    monitor = opened("rapl", clock)
    for step in range(1, 6):
        clock.now += monitor.poll()
        sysfs.rapl("intel-rapl:0", "package-0", (900 + 700 * step) % 1000)
    assert monitor.at(WindowEdge.END).joules == 3500


@pytest.mark.parametrize(
    ("second_package", "seconds", "cause"),
    [(5, 1, "did not move"), (None, 1, "could not be read"), (9, 0.05, "takes under 0.1 s")],
)
def test_a_stall_a_loss_or_a_short_window_gives_no_energy(sysfs, clock, second_package, seconds, cause):
    sysfs.rapl("intel-rapl:0", "package-0", 5)
    sysfs.rapl("intel-rapl:1", "package-1", 5)
    monitor = opened("rapl", clock)
    clock.now += seconds
    sysfs.rapl("intel-rapl:0", "package-0", 9)
    if second_package is None:
        shutil.rmtree(sysfs.root / "class/powercap/intel-rapl:1")
        monitor.poll()
    sysfs.rapl("intel-rapl:1", "package-1", second_package or 9)
    assert monitor.at(WindowEdge.END).joules is None
    assert cause in monitor.messages[0]


def test_rapl_that_only_root_may_read_gets_the_remedy(sysfs, monkeypatch):
    def denied(path):
        raise PermissionError(13, "Permission denied", str(path))

    sysfs.rapl("intel-rapl:0", "package-0", 5)
    monkeypatch.setattr("benchlake.bench.meters.rapl.number", denied)
    assert "sudo chmod a+r" in find_meters().absent["rapl"]


@pytest.mark.parametrize(
    ("first", "domain", "joules"),
    [("VDD_IN", "ina3221:vdd_in", 15), ("VDD_GPU_SOC", "ina3221:vdd_gpu_soc+vdd_cpu_cv", 19)],
)
def test_ina3221_integrates_and_never_counts_a_rail_twice(sysfs, clock, first, domain, joules):
    sysfs.write("class/hwmon/hwmon0", name="pwmfan")
    chip = "class/hwmon/hwmon1"
    sysfs.write(chip, name="ina3221", in1_label=first, in2_label="VDD_CPU_CV", in3_label="NC")
    sysfs.write(chip, in1_input=5000, curr1_input=1000, in2_input=5000, curr2_input=400)
    monitor = opened("ina3221", clock)
    sysfs.write(chip, curr1_input=2000)
    clock.now += 2
    assert (monitor.info().domain, monitor.at(WindowEdge.END).joules) == (domain, joules)
    assert readings(monitor, "power_w") == {first.lower(): [10], "vdd_cpu_cv": [2]}


@pytest.mark.parametrize(
    ("chips", "watts"),
    [
        ((["GPU", "CPU", "SOC"], ["CV", "VDDRQ", "SYS5V"]), 6),  # AGX Xavier
        ((["VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"], ["NC", "VDDQ_VDD2_1V8AO", "NC"]), 3),  # AGX Orin
    ],
)
def test_ina3221_counts_the_second_chip_unless_the_first_feeds_it(sysfs, clock, chips, watts):
    for number, rails in enumerate(chips):
        for channel, rail in enumerate(rails, 1):
            files = {f"in{channel}_label": rail, f"in{channel}_input": 5000, f"curr{channel}_input": 200}
            sysfs.write(f"class/hwmon/hwmon{number}", name="ina3221", in7_label="sum of shunt voltages", **files)
    monitor = opened("ina3221", clock)
    clock.now += 2
    assert monitor.at(WindowEdge.END).joules == 2 * watts


def test_sensors_that_are_off_or_vanish_give_no_reading(sysfs, clock):
    for zone, (kind, temp) in enumerate([("acpitz", 40_000), ("acpitz", 45_500), ("cv0", -256_000), ("gpu", "")]):
        sysfs.write(f"class/thermal/thermal_zone{zone}", type=kind, temp=temp)
    monitor = opened("none", clock)
    clock.now += 1
    monitor.poll()
    shutil.rmtree(sysfs.root / "class/thermal/thermal_zone0")
    assert readings(monitor, "temperature_c") == {"acpitz": [40], "acpitz-1": [45.5, 45.5]}


def test_a_loaded_machine_draws_a_warning():
    assert "loaded" in next(machine.warnings({"load": 3.5, "cores": 4}))
    assert "loaded" in next(machine.warnings({"load": 0.1, "cores": 4, "cpu_busy_pct": 90}))
    assert not list(machine.warnings({"load": 3.5, "cores": 4, "cpu_busy_pct": 2, "governor": "performance"}))


NVML = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#define DENIED 4
int nvmlInitWithFlags(int flags) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 3; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *gpu) { *gpu = index + 1; return index == 2 ? DENIED : 0; }
int nvmlDeviceGetUUID(long gpu, char *uuid, unsigned size) {
    snprintf(uuid, size, "GPU-0%ld000000-0000-0000-0000-000000000000", gpu);
    return 0;
}
int nvmlDeviceGetPowerUsage(long gpu, unsigned *mw) { *mw = 100000 * gpu; return 0; }
int nvmlDeviceGetUtilizationRates(long gpu, unsigned *rates) { rates[0] = 30 * gpu; rates[1] = 5; return 0; }
int nvmlDeviceGetMemoryInfo(long gpu, void *memory) { return 3; /* not supported */ }
int nvmlDeviceGetTotalEnergyConsumption(long gpu, unsigned long long *mj) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *mj = (now.tv_sec + now.tv_nsec / 1e9) * 200000;
    return gpu == 1 ? 3 : 0;
}
/* CUDA's driver, which numbers the two cards the other way round. */
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = getenv("CUDA_VISIBLE_DEVICES") ? 1 : 2; return 0; }
int cuDeviceGet(int *card, int index) { *card = index; return 0; }
int cuDeviceGetName(char *name, int size, int card) { snprintf(name, size, "a card"); return 0; }
int cuDeviceGetUuid(char *uuid, int card) { uuid[0] = 2 - card; return 0; }
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="the NVML stub needs a C compiler")
def test_nvml_gives_what_each_card_supports_and_meters_only_the_one_that_ran(benchlake, start, tmp_path):
    library = Path(tmp_path, "libnvidia-ml.so.1")
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=NVML, text=True, check=True)
    shutil.copy(library, library.with_name("libcuda.so.1"))
    env = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    env.pop("CUDA_VISIBLE_DEVICES", None)
    assert start("bench", "cmd", "--device=GPU", "--rounds=1", "--", "sleep", "1.2", env=env).wait() == 0
    query = "SELECT DISTINCT sensor, metric, value FROM telemetry WHERE sensor LIKE 'gpu%' ORDER BY ALL"
    assert benchlake.sql(query) == [
        ("gpu0", "gpu_util_pct", 30),
        ("gpu0", "power_w", 100),
        ("gpu1", "gpu_util_pct", 60),
        ("gpu1", "power_w", 200),
    ]
    assert benchlake.sql("SELECT count(*) FROM samples WHERE metric = 'energy_j'") == [(0,)]  # it may be either
    env["CUDA_VISIBLE_DEVICES"] = "0"
    assert start("bench", "cmd", "--device=GPU", "--rounds=1", "--", "sleep", "1.2", env=env).wait() == 0
    [(domain, joules)] = benchlake.sql("SELECT params->>'energy_domain', value FROM samples WHERE metric = 'energy_j'")
    assert domain == "nvml:gpu1" and joules == pytest.approx(240, rel=0.25)


def test_gpu_utilisation_is_the_mean_of_the_readings_inside_a_window(clock, monkeypatch):
    from benchlake.bench.meters import nvml

    busy = iter([90, 20, 40])
    monkeypatch.setattr(nvml, "_FIELDS", {"gpu_util_pct": lambda gpu: next(busy)})
    gpu = object.__new__(nvml.Gpu)
    gpu.names, gpu._gpu = ["gpu0"], None
    monitor = Monitor([gpu], gpu, 1.0, clock)
    for second in range(3):
        if second == 1:
            clock.now += 0.5
            monitor.at(WindowEdge.BEGIN)
        clock.now += 1
        monitor.poll()
    assert monitor.at(WindowEdge.END).gpu_util_pct == 30
