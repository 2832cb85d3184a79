import json
from pathlib import Path

import pytest
from pytest import approx

ALL = json.loads((Path(__file__).parent / "fixtures/hf_trainer/all_results.json").read_text())
TRAIN = {key: value for key, value in ALL.items() if key.startswith("train") and "mem" not in key}
SAMPLES = "SELECT params->>'run_name', params->>'phase', metric, value FROM samples ORDER BY ALL"
STEPS = "SELECT value, count FROM summaries WHERE metric = 'step_time_s'"


def state(steps):
    running = {"step": 10, "train_runtime": 45.0}
    return {"log_history": [running, {**TRAIN, "step": steps, "total_flos": 1e15}, {"step": steps, "eval_runtime": 1}]}


def job(**files):
    return {f"job/{name}.json": json.dumps(content) for name, content in files.items()}


def test_a_job_counts_once_whichever_files_repeat_it(benchlake):
    evaluation = {"eval_runtime": 3.5}
    benchlake.ingest(job(trainer_state=state(200), train_results=TRAIN, eval_results=evaluation, all_results=ALL))
    assert benchlake.sql(SAMPLES) == [
        ("job", "eval", "throughput_per_s", 228.571),
        ("job", "eval", "total_time_s", 3.5),
        ("job", "train", "peak_memory_bytes", 1230),
        ("job", "train", "throughput_per_s", 7.111),
        ("job", "train", "total_time_s", 900),
    ]
    assert benchlake.sql(STEPS) == [(4.5, 200)]


@pytest.mark.parametrize(
    ("files", "step_time"),
    [
        (job(trainer_state=state(200)), (4.5, 200)),
        (job(trainer_state=state(200), train_results=TRAIN), (4.5, 200)),
        (job(trainer_state=state(500), train_results=TRAIN), (approx(1 / 0.222), None)),
        (job(train_results=TRAIN), (approx(1 / 0.222), None)),
    ],
    ids=["the state alone", "the state beside", "a resumed job", "no state"],
)
def test_the_step_time(benchlake, files, step_time):
    benchlake.ingest(files)
    assert benchlake.sql(STEPS) == [step_time]


def test_an_old_training_rate_is_not_of_samples(benchlake):
    benchlake.ingest(job(train_results={"train_runtime": 900.0, "train_samples_per_second": 0.222}))
    assert benchlake.sql(SAMPLES) == [("job", "train", "total_time_s", 900)]


def test_a_runtime_below_many_scores_is_found(benchlake):
    benchlake.ingest(job(eval_results={**{f"eval_iou_{n}": 0.5 for n in range(900)}, "eval_runtime": 3.5}))
    assert benchlake.sql(SAMPLES) == [("job", "eval", "total_time_s", 3.5)]


def test_a_damaged_state_costs_only_the_count(benchlake):
    benchlake.write("job/trainer_state.json", '{"log_history": [')
    assert "number of steps is unknown" in benchlake.ingest(job(train_results=TRAIN)).said
    assert benchlake.sql(STEPS) == [(approx(1 / 0.222), None)]


def test_a_checkpoints_state_is_declined(benchlake):
    files = job(trainer_state={"log_history": state(200)["log_history"][:1]})
    assert "checkpoint's state" in benchlake.ingest(files, status=1).said


@pytest.mark.parametrize("rated_steps", [200, 1000], ids=["rated by what ran", "rated by the plan"])
@pytest.mark.parametrize("with_results", [False, True])
def test_a_job_that_stopped_early_is_rated_by_the_steps_that_ran(benchlake, rated_steps, with_results):
    rates = {"train_steps_per_second": rated_steps / 100, "train_samples_per_second": rated_steps * 16 / 100}
    results = {"train_runtime": 100.0, "total_flos": 1e12, **rates}
    stopped = {"global_step": 200, "max_steps": 1000, "log_history": [{**results, "step": 200}]}
    benchlake.ingest(job(trainer_state=stopped) | (job(all_results=results) if with_results else {}))
    assert benchlake.sql(STEPS) == [(0.5, 200)]
    assert benchlake.sql("SELECT value FROM samples WHERE metric = 'throughput_per_s'") == [(32,)]


def test_memory_held_before_training_counts(benchlake):
    benchlake.ingest(job(all_results={**ALL, "before_init_mem_gpu": 14000}))
    assert benchlake.sql("SELECT value FROM samples WHERE metric = 'peak_memory_bytes'") == [(15230,)]
