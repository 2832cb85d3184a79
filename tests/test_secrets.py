"""No secret is stored, and no ordinary label is taken for one. Every secret here is made up."""

import json
import shlex
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import benchlake as library
from benchlake.lake import rows
from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples
from benchlake.lake.secrets import MASK, frame_without_secrets, masked, masked_value, masked_words

SECRET, OTHER = "s3cr3tAAAA", "0therBBBB99"
RANDOM = "Qx7" * 12

# Each has the secret's place, and everything around that must stay.
PLACES = [
    "serve --api-key § --port 8000",
    "serve --token=§ --max-tokens 128",
    "serve --hf_token   § model",
    "serve --password \\\n  § x",
    "serve --key § x",
    "java -Ddb.password=§ Main",
    "HF_TOKEN=§ python run.py",
    "env PGPASSWORD=§ AWS_SECRET_ACCESS_KEY=§ MISTRAL_KEY=§ API_KEY_2=§ psql",
    "export GITHUB_TOKEN=§;make&&true",
    'curl -H "Authorization: Bearer §" http://localhost/v1',
    "curl -H 'authorization: Basic §' -H 'X-Api-Key:§' -H 'Cookie: §' x",
    "curl -u alice:§ x",
    "sshpass -p § ssh board",
    "docker login -u alice -p § registry.example.org",
    "wandb login §",
    "https://§@example.org/team/repo.git",
    "https://example.org/m.onnx?revision=main&sig=§&X-Amz-Signature=§&key=§&batch=8",
    "Server=db;Password=§;Timeout=5",
    "Server=db;Pwd=§;Timeout=5",
    "Pwd=§;Server=db",
    "DSN=db;UID=sa;PWD=§",
    "redis://:§@cache:6379/0",
    "--model_args pretrained=gpt2,token=§,dtype=f16",
    "/logs/token=§/run 1.csv",
    "Command '['serve', '--api-key', '§', '-v']' returned 1",
    "Client(accessToken=§, retries=3)",
    "config: {'api_key': '§', 'n': 2}",
    'sent "{\\"client_secret\\": \\"§\\"}"',
    "api_key: §\nmodel: gpt2",
    "401 for Bearer §",
]
LABELS = [
    "max_tokens=128 prompt_tokens=512 --max-new-tokens 64 --tokenizer gpt2 --tokenizer-mode=auto",
    "--eos-token </s> pad_token=[PAD] --stop-token END --token-file t.txt --token-budget=big token_type=bpe",
    "time_to_first_token: 12.5ms, ms_per_token=3.1 token=first tokens=many --token 128 TOKEN=4096",
    "commit=9fceb02d0ae598e95dc970b74767f19372d61af8 cache_key=" + "5e" * 32 + " key=" + "ab12" * 16,
    "hf_Bert_large hf_DistilBert sk-learn-random-forest-100-trees mask-rcnn-resnet50-fpn-1333x800 task_live_x",
    "--rpc-key rasp4b --key v100 --metric-key eval_accuracy --pass 2 forward_pass=fused llvm -keys=arm_cpu,cpu",
    "--use-auth-token gpt2 use_auth_token=True --token --verbose --no-password db HF_TOKEN= run",
    "--api-key $OPENAI_API_KEY --token=${HF_TOKEN} --password {p} PWD=/work author=alice2024x",
    "ssh://git@example.org/x.git git@example.org:x.git bench://pi@board/e/cmd/x http://localhost:8000/a@b?n=1",
    "docker://nginx:1.27@sha256:abc docker run -u 1000:1000 perf_analyzer -u localhost:8001 python -u nets.py:build",
    "BM_Token::Parse/1024 tests/test_auth.py::test_password::case token:build",
    "Unexpected token: '}' in the password file",
    "pytest -k test_resnet50_bs8_fp16_onnx17 -k TestResnet50Batch8Precision sort -k 2",
]


def test_a_long_random_word_after_k_is_a_key():
    assert masked(f"client -k {RANDOM} -n 3") == f"client -k {MASK} -n 3"


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_masked_and_what_surrounds_it_stays(place):
    assert masked(place.replace("§", SECRET)) == masked(place.replace("§", MASK)) == place.replace("§", MASK)
    column = pl.DataFrame({"model": [place.replace("§", SECRET)], "env": [json.dumps([place.replace("§", SECRET)])]})
    assert SECRET not in str(frame_without_secrets(column).row(0))


@pytest.mark.parametrize("label", LABELS)
def test_an_ordinary_label_stays(label):
    assert masked(label) == label
    assert masked_words(label.split()) == label.split()


@pytest.mark.parametrize(
    "token",
    [
        *(prefix + RANDOM for prefix in ("hf_", "ghp_", "github_pat_", "glpat-", "sk-", "sk-proj-", "xoxb-", "AIza")),
        "AKIA" + "Q7" * 8,
        f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    ],
    ids=lambda token: token[:5],
)
def test_a_well_known_shape_needs_no_name(token):
    assert masked(f"run {token} (twice)") == f"run {MASK} (twice)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgres://alice:p@ss@db:5432/x", "postgres://§@db:5432/x"),
        ("--token -Zq3x9Kp7Lm --password :abc --token --fp16-kernels", "--token § --password § --token --fp16-kernels"),
        ("UID=sa;PWD={a;b};DSN=x", "UID=sa;PWD=§;DSN=x"),
        ("s3://id:ab/cd+e@bucket/x", "s3://§@bucket/x"),
        ("--password 'two words' --secret=\"it's\" -v", "--password § --secret=§ -v"),
        ("--password 123456 --token abc", "--password § --token §"),
        (f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n-----END", "-----BEGIN RSA PRIVATE KEY-----§-----END"),
        (shlex.join(["ssh", "board", "x --token 'a b'"]), "ssh board 'x --token §'"),
        ('{"password":123456,"n":1}', '{"password":"§","n":1}'),
    ],
)
def test_awkward_secrets(text, expected):
    assert masked(text) == expected.replace("§", MASK)


def test_an_argument_is_masked_whole_unless_it_is_a_script():
    words = [
        "env",
        "A=1",
        "DB_PASS=a b;c",
        "x",
        "--token",
        "it's; so",
        "--secret=a b",
        "sh",
        "-c",
        "TOKEN=abc run -n 2",
    ]
    expected = ["env", "A=1", "DB_PASS=§", "x", "--token", "§", "--secret=§", "sh", "-c", "TOKEN=§ run -n 2"]
    assert masked_words(words) == [word.replace("§", MASK) for word in expected]


def test_a_parameter_is_a_secret_by_its_name():
    kept = {"max_tokens": 128, "token": "first", "eos_token": "</s>", "use_auth_token": True, "key": "resnet50"}
    assert masked_value(kept) == kept
    given = {"api_key": "abc", "password": 123456, "token": SECRET, "args": {"hubToken": "abc"}, "api_keys": ["a"]}
    assert masked_value(given) == dict.fromkeys(given, MASK) | {"args": {"hubToken": MASK}}


PARTS = ["--token", "KEY", "password", "=", ": ", " ", "'", '"', "\\", "://", "@", "/", "a1b2c3", "-u", ",", "{", "\n"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=6).map("".join), max_size=5))
def test_masking_keeps_the_words_apart_and_json_valid(words):
    assert len(masked_words(words)) == len(words)
    assert len(json.loads(masked(json.dumps({"words": words})))["words"]) == len(words)


def stored_text(lake):
    """All that the lake's files hold, the retired ones too."""
    tables = [str(pl.read_parquet(path).rows()) for path in lake.rglob("*.parquet")]
    return " ".join([*tables, *(path.read_text() for path in lake.glob("*.json"))])


def test_no_part_of_a_run_keeps_a_secret(benchlake, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", OTHER)
    monkeypatch.setattr(rows, "SPILL_WEIGHT", 15)
    line = f"x --token {SECRET}"
    trials = pl.DataFrame({"iteration": [0], "error": [line], "config": [json.dumps({"api_key": SECRET})]})
    benchlake.store(
        Run(line, line, line, line, {"url": f"http://a:{SECRET}@b"}, {"argv": line.split()}, note=line, key=line),
        Run(params={"api_key": SECRET}, error=f"'{SECRET}' is wrong, and so is {OTHER}"),
        Run(env={"remote": Path(f"/mnt/token={SECRET}/x")}, trials=trials),
    )
    assert SECRET not in stored_text(benchlake.lake) and OTHER not in stored_text(benchlake.lake)
    assert benchlake.sql("SELECT error FROM runs WHERE status = 'failed'") == [
        (f"'{MASK}' is wrong, and so is {MASK}",)
    ]


def test_logs_that_differ_only_in_a_secret_keep_all_their_values_as_one_configuration(benchlake):
    report = '\tCommand being timed: "serve --api-key {}"\n\tUser time (seconds): 1.00\n\tSystem time (seconds): 0.10\n'
    report += "\tElapsed (wall clock) time (h:mm:ss or m:ss): 0:0{}.00\n\tExit status: 0\n"
    benchlake.ingest({"time.log": report.format(SECRET, 2) + report.format(OTHER, 4)})
    [row] = benchlake.rows("stats", "--metric", "total_time_s")
    assert (row["count"], row["mean"]) == (2, 3)
    assert benchlake.sql("SELECT DISTINCT model FROM runs") == [(f"serve --api-key {MASK}",)]
    assert SECRET not in stored_text(benchlake.lake)


def test_a_relabelling_is_masked(benchlake):
    benchlake.store(Run(samples=[Samples("x", [1])]))
    changes = ("--set", f"params.api_key={SECRET}", "--set", f"note=--token {SECRET}")
    assert benchlake("lake", "relabel", *changes, "--where", "true", "--yes").status == 0
    assert benchlake.sql("SELECT params, note FROM runs") == [({"api_key": MASK}, f"--token {MASK}")]
    assert SECRET not in stored_text(benchlake.lake)


@pytest.mark.slow
def test_a_recording_is_masked(benchlake):
    with pytest.raises(OSError), library.Lake(benchlake.lake).record(api_key=SECRET, max_tokens=8) as run:
        run.log(x=1)
        raise OSError(f"{SECRET} was refused by https://example.org/?token={OTHER}")
    assert benchlake.sql("SELECT DISTINCT params FROM runs") == [({"api_key": MASK, "max_tokens": 8},)]
    assert SECRET not in stored_text(benchlake.lake) and OTHER not in stored_text(benchlake.lake)


@pytest.mark.slow
def test_a_program_gets_its_secrets_and_another_secret_resumes_the_same_run(benchlake, tmp_path):
    for rounds, secret in enumerate([SECRET, OTHER], 1):
        script = f'echo "$TOKEN $0 $1 $2" >> {tmp_path}/got'
        command = ("env", f"TOKEN={secret}", "sh", "-c", script, "--api-key", "{k}", "{password}")
        params = (f"--param=k={secret}", f"--param=password={secret}")
        result = benchlake("bench", "cmd", *params, "--experiment=e", "--rounds", rounds, "--", *command)
        assert result.status == 0 and "1 round to measure" in result.said and secret not in result.said
    assert (tmp_path / "got").read_text().split() == [w for s in (SECRET, OTHER) for w in (s, "--api-key", s, s)]
    assert benchlake.sql("SELECT count FROM results WHERE metric = 'total_time_s'") == [(2,)]
    assert benchlake("lake", "export", tmp_path / "handed").status == 0
    for lake in (benchlake.lake, tmp_path / "handed"):
        assert SECRET not in stored_text(lake) and OTHER not in stored_text(lake)


@pytest.mark.slow
def test_a_failure_keeps_no_secret_that_the_program_repeats(benchlake, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", OTHER)
    long = "printf 'x --token '; head -c 2000 /dev/zero | tr '\\0' Z"
    script = f'echo "$1 and $SERVICE_TOKEN are wrong"; ({long}) >&2; exit 1'
    result = benchlake("bench", "cmd", "--", "sh", "-c", script, "--password", SECRET)
    assert result.status == 1 and f"{MASK} and {MASK} are wrong" in result.said
    assert not [leak for leak in (SECRET, OTHER, "ZZZ") if leak in stored_text(benchlake.lake) + result.said]


@pytest.mark.parametrize("way", ["export", "merge"])
def test_the_secrets_of_an_older_lake_do_not_travel(benchlake, way):
    benchlake.ingest({"a.csv": "time_s\n1\n"}, "--param", "api=mark")
    benchlake.store(Run(env={"command": "x --token mark"}, error="mark", trials=pl.DataFrame({"error": ["mark"]})))
    with change(benchlake.lake) as old:
        for table in ("sources", "runs", "trials"):
            texts = pl.col(pl.String).str.replace_all(f"mark|{MASK}", f"https://me:{SECRET}@example.org")
            old.put(table, old.read(table).with_columns(texts).to_dicts())
    new = benchlake.folder / "new"
    benchlake("lake", *(["export", new] if way == "export" else ["merge", benchlake.lake, "--lake", new]))
    assert stored_text(new).count(f"{MASK}@example.org") > 3 and SECRET not in stored_text(new)


def test_a_label_that_is_a_secret_is_in_no_source_and_no_log_and_adds_no_copy(benchlake):
    for secret in (SECRET, OTHER):
        benchlake.ingest({f"token={SECRET}/r.csv": "time_s\n1\n"}, "--param", f"api_key={secret}")
    assert benchlake.sql("SELECT params, value FROM samples") == [({"api_key": MASK}, 1)]
    benchlake("lake", "relabel", "--set", f"password={OTHER}", "--where", "true", "--yes")
    benchlake("lake", "remove", "--where", "true", "--yes")
    assert OTHER not in stored_text(benchlake.lake) and SECRET not in benchlake("lake", "log", "--format", "csv").said


def test_a_file_that_an_older_lake_read_with_a_secret_label_is_not_read_again(benchlake):
    words = {"r.csv": "time_s\n1\n"}, "--param", f"api_key={SECRET}"
    benchlake.ingest(*words)
    labels = {"params": {"api_key": SECRET}}
    with change(benchlake.lake) as old:
        [source], [run] = (old.read(table).to_dicts() for table in ("sources", "runs"))
        old.put("sources", [source | {"details": json.dumps({"labels": labels})}])
        old.put("runs", [run | {"params": json.dumps(labels["params"]), "given": None}])
    benchlake.ingest(*words)
    assert benchlake.sql("SELECT value FROM samples") == [(1,)]
