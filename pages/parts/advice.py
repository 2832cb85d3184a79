"""Advice from below, in the pages' words: a control for each option or command, and nothing that no page can do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from benchlake.notices import NamedCommand, Option, Phrase


@dataclass(frozen=True)
class Control:
    """`pages` are those that have it. The sidebar's have none."""

    label: str
    pages: tuple[str, ...] = ()


def _on_data(label: str) -> Control:
    return Control(label, ("data",))


# By the library's name for an option. One with None has no control, and a sentence that advises it is left out.
OPTIONS: Mapping[str, Control | None] = {
    "where": Control("Condition"),
    "metric": Control("Metric", ("variance", "compare", "scaling", "history")),
    "warmup": Control("Warm-up", ("variance", "compare", "choose")),
    "statistic": Control("Statistic", ("compare", "choose")),
    "threshold": Control("Threshold (%)", ("compare", "history")),
    "best": Control("Best in", ("choose",)),
    "repo": Control("Repository", ("history",)),
    "base": Control("Base", ("layers", "compare")),
    "new": Control("New", ("layers", "compare")),
    "clock": Control("Clock", ("layers",)),
    "auto": Control("Law", ("scaling",)),
    "terms": Control("Terms", ("scaling",)),
    "predict": Control("Predict at", ("scaling",)),
    "weights": Control("Weights", ("scaling",)),
    "saved": Control("Saved queries", ("sql",)),
    "experiment": _on_data("Experiment"),
    "host": _on_data("Host"),
    "model": _on_data("Model"),
    "device": _on_data("Device"),
    "param": _on_data("Parameters"),
    "column": _on_data("Role"),
    "value": _on_data("Unit"),
    "wide": _on_data("Headers name the"),
    "as_": _on_data("Read as"),
    "encoding": _on_data("Encoding"),
    "decimal": _on_data("Decimal mark"),
    "replace": _on_data("replace its rows"),
    "keep": _on_data("keep both"),
    "better": _on_data("Better is"),
    "higher_is_better": Control("Better is", ("data", "compare")),
    **dict.fromkeys(("by", "noise", "top", "strict", "profile", "list", "dpi", "width", "only", "set")),
}
# An option with this value, or with a mapping that has it, has a control of its own.
VALUES: Mapping[tuple[str, str], Control] = {
    ("by", "operator"): Control("By", ("layers",)),
    ("param", "gpus"): _on_data("Number of GPUs"),
    ("param", "interval_s"): _on_data("Seconds between lines"),
    ("column", "day_first"): _on_data("Day first"),
    ("column", "month_first"): _on_data("Month first"),
}
COMMANDS: Mapping[str, Control] = {
    "formats": _on_data("Read as"),
    "lake remove": _on_data("Remove"),
    "lake relabel": _on_data("Relabel"),
    "lake metric": _on_data("Better is"),
    "ingest": _on_data("Upload"),
}
_SHOWN_AS = {"decimal": {",": "comma", ".": "point"}, "higher_is_better": {True: "higher", False: "lower"}}
_SENTENCE_END = re.compile(r"(?<=\.) ")
_FIELD = re.compile(r"\{[^{}]*\}")
_PASS = re.compile(r"\b[Pp]ass(?= (?:a larger )?\{\})")


def for_page(text: str, page: str | None) -> str:
    """`page` is the one that is shown. A control that it lacks is named with the page that has it."""
    if not isinstance(text, Phrase):
        return text
    parts, kept = iter(text.parts), []
    for sentence in _SENTENCE_END.split(text.template):
        own = [_part(next(parts), page) for _ in _FIELD.findall(sentence)]
        if None not in own:
            kept.append(_PASS.sub(lambda verb: "Use" if verb[0] == "Pass" else "use", sentence).format(*own))
    return " ".join(kept).strip(" ")


def _part(part: object, page: str | None) -> object:
    if isinstance(part, NamedCommand) and part.name in COMMANDS:
        return _named(COMMANDS[part.name], "", page)
    if isinstance(part, Option):
        return _option(part, page)
    return for_page(part, page) if isinstance(part, str) else format(part) if part is None else part


def _option(option: Option, page: str | None) -> str | None:
    name, value = option.name, option.value
    pairs = value if isinstance(value, Mapping) else {}
    # A column's name is the user's, so only its role counts.
    words = pairs.values() if name == "column" else pairs or [str(value)]
    if own := next(filter(None, (VALUES.get((name, word)) for word in words)), None):
        return _named(own, "" if pairs else f" set to {value}", page)
    if (control := OPTIONS.get(name)) is None:
        return None
    if name == "value":
        return "a column's “Role” and " + _named(control, "", page)
    if name == "column" and pairs:
        return _named(control, "".join(f" set to {role} for {column}" for column, role in pairs.items()), page)
    shown: Mapping[object, str] = _SHOWN_AS.get(name, {})  # type: ignore[assignment]
    value = ", ".join(f"{key}={item}" for key, item in pairs.items()) if pairs else shown.get(value, value)
    return _named(control, "" if value is None or value is True else f" set to {value}", page)


def _named(control: Control, value: str, page: str | None) -> str:
    here = not control.pages or page in control.pages
    return f"“{control.label}”{value}" + ("" if here else f" on the {control.pages[0].capitalize()} page")
