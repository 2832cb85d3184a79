"""Which questions are asked of which metrics, and which of their findings matter most."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from benchlake.analysis.findings import changes, doubts, failures, retakes, searches, series, shipping, winners
from benchlake.analysis.findings.census import census
from benchlake.analysis.findings.finding import Finding
from benchlake.analysis.scope import Scope
from benchlake.metrics import Metric
from benchlake.notices import Notice, joined, some

Question = Callable[[Scope, Metric], Iterable[Finding]]

_TOPICS = (changes.TOPIC, winners.FASTEST, winners.BEST, shipping.TOPIC, searches.TOPIC, doubts.TOPIC, failures.TOPIC)
# The headlines do not wait for every metric. They ask the first few, and more only while those have nothing to say.
_FIRST_METRICS, _MOST_METRICS = 2, 8
_FEWEST_HEADLINES = 3
_OF_RUNS = (searches.best_config, failures.failed_runs, failures.failed_trials)


def findings(scope: Scope) -> Iterator[Finding]:
    """All of them, topic by topic, and in each the weightiest first."""
    held = census(scope)
    asked: list[tuple[Question, list[Metric]]] = [
        (changes.changes, held.dated),
        (retakes.retakes, held.retaken),
        (winners.winners, held.contested),
        (shipping.batch_sizes, shipping.rates(scope)),
        (doubts.doubts, held.repeated),
        (failures.gaps, failures.with_gaps(scope)),
    ]
    found = [finding for question, metrics in asked for m in metrics for finding in _ask(question, scope, m)]
    found += [finding for question in _OF_RUNS for finding in _once(question, scope)]
    return iter(sorted(found, key=lambda f: (_TOPICS.index(f.topic), -f.weight)))


def headlines(scope: Scope) -> Iterator[Finding]:
    """The weightiest finding of each sort, each as soon as it is known. Each has its `brief` and its `numbers`."""
    count, others = 0, list[Finding]()
    for candidates in _candidates(scope):
        if candidates:
            count += 1
            first, *rest = sorted(candidates, key=lambda finding: -finding.weight)
            others += [finding for finding in rest if finding.topic == changes.TOPIC]
            yield first
    for finding in others[: max(_FEWEST_HEADLINES - count, 0)]:
        count += 1
        yield finding
    for metric in census(scope).metrics[: max(_FEWEST_HEADLINES - count, 0)]:
        yield from _ask(series.measured, scope, metric)


def why_none(scope: Scope) -> Notice:
    """What to say in the place of findings."""
    if scope.runs.is_empty():
        cause = "no run meets the condition" if any(scope.conditions) else "the lake has no runs"
        return Notice("no_findings", f"There are no findings, as {cause}.", level="info")
    held = census(scope)
    undirected = [metric.name for metric in held.metrics if metric.better is None]
    said = [
        "There are no findings.",
        "Nothing has surely changed."
        if held.dated or held.retaken
        else "No model was measured over enough commits or days, or in two experiments, to show a change.",
        "No two devices, hosts, tools or variants are known to have done the same work, so none wins.",
        f"It is not known which way {some(undirected)} is better." * bool(undirected),
        "No series is flagged for its values, and no run failed.",
    ]
    return Notice("no_findings", joined(said), "`stats` describes each series, and `compare` judges two.", level="info")


def _candidates(scope: Scope) -> Iterator[list[Finding]]:
    held = census(scope)
    # A regression matters in whichever metric it is, so a gain does not end the search.
    histories = _leading(changes.changes, scope, held.dated, changes.REGRESSION)
    yield histories + _leading(retakes.retakes, scope, held.retaken, changes.REGRESSION)
    yield _leading(winners.winners, scope, held.contested)
    sizes = _leading(shipping.batch_sizes, scope, shipping.rates(scope))
    yield sizes if any(finding.weight for finding in sizes) else _once(searches.best_config, scope) or sizes
    yield _leading(doubts.doubts, scope, held.repeated)
    yield [f for f in _once(failures.failed_runs, scope) + _once(failures.failed_trials, scope) if f.numbers]


def _leading(question: Question, scope: Scope, metrics: Sequence[Metric], enough: float = 0) -> list[Finding]:
    found: list[Finding] = []
    for place, metric in enumerate(metrics[:_MOST_METRICS]):
        if place >= _FIRST_METRICS and any(finding.weight >= enough for finding in found):
            break
        found += [finding for finding in _ask(question, scope, metric) if finding.numbers]
    return found


def _ask(question: Question, scope: Scope, metric: Metric) -> list[Finding]:
    """Once for a version of the lake, whether the headlines ask or the whole list."""
    return scope.lake.remember((question, metric.name, scope.conditions), lambda: list(question(scope, metric)))


def _once(question: Callable[[Scope], Iterable[Finding]], scope: Scope) -> list[Finding]:
    return scope.lake.remember((question, scope.conditions), lambda: list(question(scope)))
