"""Controls whose values, defaults included, live in the URL under their `key`. Pages reach them through `widgets`.

Options are values, or a mapping from stable values to labels. `resets` names choices that a change puts back to their
defaults. A value in the URL that cannot be had stays there, and is said to be missing.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer

from benchlake.analysis import identity
from benchlake.analysis.groups import Groups
from benchlake.pages.parts import text, url

Options = Sequence[str] | Mapping[str, str]
Alias = Callable[[str], str | None]
Number = TypeVar("Number", int, float)

MISSING = "is missing: this lake does not have it, or the other choices leave it out."
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


def choose(
    label: str,
    options: Options,
    key: str,
    width: Any = 220,
    help: str | None = None,
    default: str | None = None,
    alias: Alias | None = None,
    resets: Sequence[str] = (),
    always: bool = True,
) -> str:
    """One of some options, by default the first. `alias` gives the option that another spelling means.

    Without `always`, an only option has no control. It is in the URL all the same, for the day that there are more.
    """
    labels = _labels(options)
    chosen, held = _one(label, labels, key, default, alias)
    if held and len(labels) < 2 and not always:
        return chosen
    st.session_state[key] = chosen if held and labels else None
    more = {"width": width, "help": help, "placeholder": "Missing" if labels else "None"}
    # With no index the box would offer to be cleared.
    st.selectbox(label, list(labels), 0 if held else None, labels.__getitem__, **more, **_bound(key, resets))
    return chosen


def switch(
    label: str,
    options: Options,
    key: str,
    help: str | None = None,
    default: str | None = None,
    resets: Sequence[str] = (),
    always: bool = True,
    **more: Any,
) -> str:
    """As `choose`, for a few short options of our own. It also stands in for tabs."""
    labels = _labels(options)
    chosen, held = _one(label, labels, key, default, None)
    if held and len(labels) < 2 and not always:
        return chosen
    st.session_state[key] = chosen if held else None
    more |= _bound(key, resets)
    st.segmented_control(label, list(labels), format_func=labels.__getitem__, required=True, help=help, **more)
    return chosen


def one_of(label: str, named: identity.Named, labels: Sequence[str], key: str, default: int = 0, **more: Any) -> int:
    """The place of the chosen thing, which the URL names by its runs."""
    options = dict(zip(named.names, labels, strict=True))
    return named.names.index(choose(label, options, key, default=named.names[default], alias=named.current, **more))


def series(label: str, groups: Groups, key: str, width: Any = 320, default: str | None = None, **more: Any) -> str:
    """The label of the chosen group. `default` is a label too."""
    labels: list[str] = groups.table["label"].to_list()
    first = labels.index(default) if default in labels else 0
    return labels[one_of(label, identity.of_groups(groups), labels, key, first, width=width, **more)]


def several(
    label: str,
    options: Options,
    key: str,
    default: Sequence[str] = (),
    most: int | None = None,
    strict: bool = False,
    resets: Sequence[str] = (),
    **more: Any,
) -> list[str]:
    """Some of the options. With `strict`, a value that is no option is given back too, and is never dropped."""
    labels, asked = _labels(options), url.get_all(key)
    by_label = {shown: value for value, shown in labels.items()}
    chosen = list(dict.fromkeys(v if v in labels else by_label.get(v, v) for v in asked or default if v))[:most]
    missing = [value for value in chosen if value not in labels]
    if missing and not strict and not url.is_missing(key, list(labels)):
        chosen, missing = [value for value in chosen if value in labels] or list(default), []
    url.keep(key, chosen or ([""] if default else []))
    labels |= {value: value for value in missing}
    _put(key, chosen)
    more |= _bound(key, resets, lambda values: values or ([""] if default else None))
    st.multiselect(label, list(labels), format_func=labels.__getitem__, max_selections=most, **more)
    if strict:
        text.notes(*(f"No run has {value}." for value in missing))
        return chosen
    for value in missing:
        say(f"{label}: “{value}” {MISSING}")
    return [value for value in chosen if value not in missing]


def number(label: str, key: str, default: Number, low: Number, high: Number, step: Any = None, **more: Any) -> Number:
    """A whole number if `default` is one."""
    value = _number(label, key, default, low, high)
    more = {"width": 130, "format": "%d" if isinstance(default, int) else "%g", **more}
    st.number_input(label, low, high, step=step, **more, **_bound(key, spell=_spelt))
    return value


def slider(label: str, key: str, default: Number, low: Number, high: Number, step: Any = None, **more: Any) -> Number:
    value = _number(label, key, default, low, high)
    st.slider(label, low, high, step=step, **more, **_bound(key, spell=_spelt))
    return value


def typed(label: str, key: str, default: str = "", area: bool = False, resets: Sequence[str] = (), **more: Any) -> str:
    """A line of text, or with `area` several."""
    value = default if (asked := url.get(key)) is None else asked
    url.keep(key, value if value or default else None)
    _put(key, value)
    (st.text_area if area else st.text_input)(label, **more, **_bound(key, resets))
    return value


def toggle(label: str, key: str, default: bool = False, **more: Any) -> bool:
    value = _flag(key, default)
    _put(key, value)
    st.toggle(label, **more, **_bound(key, spell=_spelt))
    return value


def fold(label: str, key: str, default: bool = False, **more: Any) -> ExpanderContainer:
    """An expander, whose `open` says whether to fill it. `label` is read as Markdown, so it must be our own."""
    value = _flag(key, default)
    _put(key, value)
    return st.expander(label, value, **more, **_bound(key, spell=_spelt))


def begin() -> None:
    """Keep a place for what is missing, above the page: a note among a row of controls would scatter them."""
    st.session_state["missing values"] = (st.empty(), [])
    st.session_state["caveats said"] = set()


def caveats(*notes: str) -> None:
    """Show those that the page has not shown yet. A run's note may join several, of which one was shown alone."""
    said, fresh = st.session_state["caveats said"], []
    for note in map(text.in_words, notes):
        if note not in said:
            fresh.append(" ".join(part for part in _SENTENCE_END.split(note) if part not in said))
            said.update((note, fresh[-1]))
    text.notes(*filter(None, fresh))


def say(message: str) -> None:
    place, said = st.session_state["missing values"]
    said.append(message)
    with place:
        text.notes(*said)


def _labels(options: Options) -> dict[str, str]:
    if not isinstance(options, Mapping):
        return {value: value for value in options}
    labels: dict[str, str] = {}  # by label, which is how the browser tells options apart
    for value, label in options.items():
        labels[f"{label} ({value})" if label in labels else label] = value
    return {value: label for label, value in labels.items()}


def _one(label: str, labels: dict[str, str], key: str, default: str | None, alias: Alias | None) -> tuple[str, bool]:
    """The option to use, and whether it is the one that the URL has."""
    usual, asked = default if default is not None and default in labels else next(iter(labels), ""), url.get(key)
    meant = asked or usual
    if asked and asked not in labels:  # older links have labels
        meant = next((v for v, shown in labels.items() if shown == asked), None) or (alias and alias(asked)) or asked
    if meant not in labels:
        if asked and url.is_missing(key, list(labels)):
            say(f"{label}: “{asked}” {MISSING}" + (f" The page shows {labels[usual]} instead." if labels else ""))
            return usual, False
        meant = usual
    url.keep(key, meant or None)
    return meant, True


def _number(label: str, key: str, default: Number, low: Number, high: Number) -> Number:
    asked = url.get(key)
    try:
        value = float(asked or default)
    except ValueError:
        value = float("nan")
    fits = low <= value <= high and (isinstance(default, float) or value.is_integer())
    chosen = type(default)(value) if fits else default
    if not fits and url.is_missing(key, [str(low), str(high)]):
        say(f"{label} takes a number from {low:g} to {high:g}, not “{asked}”. The page uses {default:g} instead.")
    else:
        url.keep(key, _spelt(chosen))
    _put(key, chosen)
    return chosen


def _flag(key: str, default: bool) -> bool:
    value = {"true": True, "false": False}.get((url.get(key) or "").lower(), default)
    url.keep(key, _spelt(value))
    return value


def _spelt(value: float | None) -> str | None:
    return None if value is None else str(value).lower().removesuffix(".0")


def _put(key: str, value: object) -> None:
    """Only if it differs, so that a redraw leaves alone what is being typed."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


def _bound(key: str, resets: Sequence[str] = (), spell: Callable[[Any], url.Values] = lambda v: v) -> dict[str, Any]:
    return {"key": key, "on_change": lambda: url.change({**dict.fromkeys(resets), key: spell(st.session_state[key])})}
