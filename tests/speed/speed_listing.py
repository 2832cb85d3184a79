"""`report --list` against `stats`, on 500 series: a list of figures needs no figure built."""

import numpy as np
from harness import BENCHLAKE, alternate, ratio, timed

ROUNDS, CALLS = 5, 40
DEVICES = ("CPU", "GPU")


def _table(path, models, series):
    random = np.random.default_rng(0)
    lines = ["model,device,threads,round,iteration,latency_ms"]
    for model in range(models):
        for own in range(series):
            setting = f"model{model},{DEVICES[own % 2]},{1 + own // 2}"
            values = random.lognormal(np.log(1 + model + own), 0.05, (ROUNDS, CALLS))
            lines += [f"{setting},{round},{call},{value:.5f}" for (round, call), value in np.ndenumerate(values)]
    path.write_text("\n".join(lines) + "\n")
    return path


def measure(scratch, large):
    for models, series in ((500, 1), (50, 10)):
        lake = ["--lake", scratch / f"lake{models}"]
        timed([*BENCHLAKE, "ingest", _table(scratch / f"{models}.csv", models, series), *lake])
        commands = ([*BENCHLAKE, *words, *lake] for words in (["report", "--list"], ["stats"]))
        timings = alternate(*(lambda command=command: timed(command) for command in commands))
        yield ratio(f"report --list on {models} models of {series} series, against stats", *timings, at_most=3)
