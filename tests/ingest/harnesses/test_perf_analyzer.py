def test_each_level_is_a_run_in_microseconds(read, sample):
    first, second = read({"sweep.log": sample("perf_analyzer"), "sweep.csv": sample("perf_analyzer_csv")})
    assert (first["model"], second["params"]["concurrency"]) == ("sorter", 2)
    settings = {"saved_as": "sweep", "batch_size": 4, "mode": "sync", "protocol": "grpc", "concurrency": 1}
    assert (first["params"], first["rounds"]) == (settings, {"throughput_per_s": [[1000.5]]})
    wanted = {"latency_s.mean": 0.00399, "latency_s.std": 0.00021, "latency_s.median": 0.00395}
    wanted |= {"latency_s.p99": 0.0047, "server_queue_s.mean": 7e-5, "server_compute_infer_s.mean": 0.00335}
    assert wanted.items() <= first["figures"].items()


def test_failures_rates_and_sweeps_of_which_only_a_part_was_kept(read):
    log = """Request Rate: 2.5 inference requests per second
  Client:
    Throughput: 2.4 infer/sec
    p95 latency: 900 usec
  Server Prometheus Metrics:
    Avg GPU Utilization:
      GPU-a : 40%
      GPU-b : 20%
Request Rate: 50 inference requests per second
Failed to obtain stable measurement.
Inferences/Second vs. Client p95 Batch Latency
Request Rate: 2.5, throughput: 2.4 infer/sec, latency 900 usec
Inferences/Second vs. Client p95 Batch Latency
Concurrency: 3, 80 infer/sec, latency 700 usec
"""
    slow, fast, other = read({"r.txt": log})
    assert (slow["params"]["request_rate"], slow["figures"]) == (2.5, {"latency_s.p95": 0.0009})
    assert slow["rounds"] == {"throughput_per_s": [[2.4]], "gpu_util_pct": [[30]]}
    assert (fast["params"]["request_rate"], fast["error"]) == (50, "Failed to obtain stable measurement")
    assert (other["rounds"], other["figures"]) == ({"throughput_per_s": [[80]]}, {"latency_s.p95": 0.0007})


def test_the_csv_with_gpus_and_a_label_that_a_script_added(read):
    table = "Batch Size,Concurrency,Inferences/Second,Client Send,p90 latency,Avg GPU Utilization,Avg GPU Power Usage\n"
    (run,) = read({"net.csv": table + "8,2,410.5,12,6100,GPU-a:0.5;GPU-b:0.25;,GPU-a:60;GPU-b:40.5;,\n"})
    assert run["params"] == {"saved_as": "net", "batch_size": 8, "concurrency": 2}
    assert run["rounds"] == {"throughput_per_s": [[410.5]], "gpu_util_pct": [[37.5]], "power_w": [[100.5]]}
    assert run["figures"] == {"client_send_s.mean": 1.2e-5, "latency_s.p90": 0.0061}
