"""Where some runs came from: their files, machines and software, and those that failed."""

import polars as pl

from benchlake.analysis.scope import Scope

_MACHINE = ("cpu", "cores", "arch", "os", "governor")  # keys of `env`
_VERSION = r"^v?\d+\.\d+"


def formats(scope: Scope) -> pl.DataFrame:
    return _ask(
        scope,
        """SELECT format, count(DISTINCT source_id) AS files, count(*) AS runs,
                  min(started_at)::DATE AS earliest, max(started_at)::DATE AS latest
           FROM own JOIN sources USING (source_id) GROUP BY ALL ORDER BY runs DESC, format""",
    )


def files(scope: Scope) -> pl.DataFrame:
    """Those with the most runs first. The start of a checksum lets a reader tell whether a file is the same."""
    return _ask(
        scope,
        """SELECT own.path, format, count(*) AS runs, nullif(skipped_lines, 0) AS "bad lines",
                  left(sha256, 12) AS sha256
           FROM own JOIN sources USING (source_id) GROUP BY ALL ORDER BY runs DESC, own.path, sha256""",
    )


def machines(scope: Scope) -> pl.DataFrame:
    """What the logs say of the machines that were measured, which for many is nothing."""
    facts = ", ".join(f"env->>'{key}' AS {key}" for key in _MACHINE)
    return _ask(
        scope,
        f"""SELECT coalesce(host, env->>'machine') AS host, {facts},
                   string_agg(DISTINCT device, ', ' ORDER BY device) AS devices, count(*) AS runs
            FROM own GROUP BY ALL ORDER BY runs DESC, 1, 2, 3, 4, 5, 6""",
    )


def versions(scope: Scope) -> pl.DataFrame:
    """Each tool, with what its runs' `env` holds that is named or spelt as a version."""
    return _ask(
        scope,
        f"""SELECT tool, key AS software, value->>'$' AS version, sum(runs)::BIGINT AS runs
            FROM (SELECT tool, env, count(*) AS runs FROM own GROUP BY ALL), json_each(env)
            WHERE key ILIKE '%version' OR key = 'build'
                  OR type = 'VARCHAR' AND regexp_matches(value->>'$', '{_VERSION}')
            GROUP BY ALL ORDER BY tool, software, version""",
    )


def failures(scope: Scope) -> pl.DataFrame:
    return _ask(
        scope,
        """SELECT experiment, model, device, count(*) AS runs, split_part(trim(error), chr(10), 1) AS error
           FROM own WHERE status = 'failed' GROUP BY ALL ORDER BY runs DESC, 1, 2, 3, 5""",
    )


def _ask(scope: Scope, query: str) -> pl.DataFrame:
    chosen = scope.of("runs").runs.select("run_id")
    return scope.lake.frame(f"WITH own AS (FROM runs SEMI JOIN chosen USING (run_id)) {query}", chosen=chosen)
