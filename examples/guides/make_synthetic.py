"""Write the folders that the manual's walkthroughs read. Their figures are made up.

python examples/guides/make_synthetic.py [FOLDER]
"""

import json
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random

Files = Iterator[tuple[str, list[str]]]


def folder(random: Random) -> Files:
    """Three people's habits: a script's CSV, a spreadsheet with decimal commas, and notes."""
    rows = ["model,device,run,latency_ms"]
    for (model, ms), (device, share) in product((("detector", 41), ("tagger", 6.5)), (("CPU", 1), ("GPU", 0.3))):
        rows += [f"{model},{device},{run},{ms * share * random.gauss(1, 0.02):.2f}" for run in range(1, 7)]
    yield "timings.csv", rows
    rows = ["Board tests", "", "Model;Device;Run;Latency (ms);Status"]
    rows += [f"tagger;NPU;{run};{random.gauss(1.4, 0.03):.2f};ok".replace(".", ",") for run in range(1, 7)]
    yield "board.csv", [*rows, "detector;NPU;1;;out of memory"]
    yield "notes.txt", ["Ask for a board with more memory."]


def candidates(random: Random) -> Files:
    """One model in three precisions. int4 is the fastest, and loses too much accuracy."""
    rows = ["model,quantization,batch_size,run,latency_ms"]
    for (name, ms), batch, run in product((("fp16", 6.0), ("int8", 3.6), ("int4", 2.7)), (1, 8, 32), range(1, 6)):
        level = ms * batch**0.7 * random.gauss(1, 0.01)
        rows += [f"tagger,{name},{batch},{run},{level * random.lognormvariate(0, 0.04):.2f}" for _ in range(20)]
    yield "latency.csv", rows
    yield "accuracy.csv", ["model,quantization,accuracy", "tagger,fp16,0.781", "tagger,int8,0.774", "tagger,int4,0.702"]


def servers(random: Random) -> Files:
    """Five repeats at each load. vLLM's client writes a JSON file for each, and SGLang's appends a line."""
    lines = []
    for tool, users, repeat in product(("vllm", "sglang"), (4, 32), range(1, 6)):
        first_ms = (30 + 2 * users) * (0.8 if tool == "sglang" and users > 4 else 1) * random.gauss(1, 0.008)
        later_ms = (11 + users / 8) * random.gauss(1, 0.005)
        seconds = 320 / users * (first_ms + 127 * later_ms) / 1000
        figures = {"duration": seconds, "request_throughput": 320 / seconds, "output_throughput": 320 * 128 / seconds}
        figures |= {"mean_ttft_ms": first_ms, "p99_ttft_ms": 2.1 * first_ms, "mean_tpot_ms": later_ms}
        result = {"backend": tool, "max_concurrency": users, "completed": 320}
        result |= {"total_input_tokens": 320 * 1024, "total_output_tokens": 320 * 128}
        result |= {name: round(value, 2) for name, value in figures.items()}
        if tool == "vllm":
            yield f"vllm/c{users}_run{repeat}.json", [json.dumps({"model_id": "chat_8b", "num_prompts": 320, **result})]
        else:
            result |= {"dataset_name": "random", "random_input_len": 1024, "total_output_tokens_retokenized": 320 * 128}
            lines.append(json.dumps(result))
    yield "sglang/results.jsonl", lines


def change(random: Random) -> Files:
    """A pull request that slows one of two benchmarks by 12%."""
    for build, slowdown in (("main", 1), ("branch", 1.12)):
        rows = ["benchmark,run,time_ms"]
        for name, ms in (("decode", 18 * slowdown), ("tokenise", 2.4)):
            rows += [f"{name},{run},{ms * random.gauss(1, 0.01):.3f}" for run in range(1, 11)]
        yield f"{build}.csv", rows


def write(target: Path) -> None:
    for make in (folder, candidates, servers, change):
        for name, lines in make(Random(make.__name__)):
            path = target / f"synthetic-{make.__name__}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
