"""One file of an upload's preview: what it is taken for, and controls that answer what its reader asks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from benchlake.ingest import formats
from benchlake.ingest.dates import ORDERS
from benchlake.ingest.options import Hints, Labels, Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.staging import StagedUpload
from benchlake.lake.labels import device_name, pairs, param_value
from benchlake.notices import Option, counted, joined, options_in
from benchlake.pages.parts import advice, column_controls, text
from benchlake.pages.parts.held import held, show_error

_MOST_PROBLEMS = 3
_AS_FOUND = "As found"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "gbk", "big5", "shift-jis", "euc-kr")
_PARAMETERS = {"gpus": "Number of GPUs", "interval_s": "Seconds between lines"}
_LABELS = {"experiment": "Experiment", "host": "Host", "model": "Model", "device": "Device", "params": "Parameters"}
_IF_KNOWN = {"leave": "leave it as it is", "replace": "replace its rows", "keep": "keep both"}
_HINTS = {"as_": "format", "encoding": "encoding", "decimal": "decimal", "wide": "wide"}


def show(staged: StagedUpload, outcome: Outcome, outcomes: Sequence[Outcome]) -> None:
    _describe(outcome)
    show_error()
    file = _File(staged, outcome)
    if outcome.path in staged:
        controls = file.controls()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for name in filter(file.is_at_issue, controls):
                controls[name]()
        column_controls.show(staged.tables(outcome), file.options.hints, file.key, file.change_hints)
        with st.expander("More about this file"):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                for name in (name for name in controls if not file.is_at_issue(name)):
                    controls[name]()
            _labels(lambda: file.options.labels, file.key, lambda labels: file.change(labels=labels), " of this file")
    with st.container(horizontal=True):
        if outcome.path in staged.corrections:
            st.button(
                "Undo my corrections", icon=":material/undo:", on_click=staged.correct, args=(file.name, Options())
            )
            if alike := file.alike(outcomes):
                label = f"Do the same for {counted(len(alike), 'other file')} like it"
                st.button(label, icon=":material/done_all:", on_click=file.copy_to, args=(alike,))
        if len(outcomes) > 1:
            st.button("Leave this file out", icon=":material/close:", on_click=staged.drop, args=([outcome.path],))


def labels(staged: StagedUpload) -> None:
    text.aside("Labels for the whole upload. They fill what a file leaves unsaid.")
    _labels(lambda: staged.labels, f"all {id(staged)}", partial(setattr, staged, "labels"))


def worded(said: str) -> str:
    """A preview has the Data page's controls, on whichever page it is shown."""
    return advice.for_page(said, "data")


def _describe(outcome: Outcome) -> None:
    if outcome.fate is Fate.READ:
        failed = f", of which {outcome.failed_runs:,} failed" if outcome.failed_runs else ""
        measured = f" It measures {', '.join(sorted(outcome.metrics)[:8])}." if outcome.metrics else ""
        said = f"{outcome.path} is read as {outcome.format}: {counted(outcome.runs, 'run')}{failed}."
        spelt = f" Its name gives {outcome.labels_of_path}." * bool(outcome.path_labels)
        text.plain(said + spelt + ("" if outcome.decisions else measured))
    elif outcome.fate is Fate.UNCHANGED:
        text.plain(f"{outcome.path} is in the lake already.")
    else:
        said = f"{outcome.path} is not read: {worded(outcome.reason)}."
        (text.plain if outcome.fate is Fate.DUPLICATE or outcome.holds_no_results else text.problem)(said)
    if outcome.skipped_lines:
        found = f"It has {counted(outcome.skipped_lines, 'bad line')}."
        text.problem(joined([found, *outcome.problems[:_MOST_PROBLEMS]], "\n"))
    text.notes(*(f"Note: {worded(message)}." for message in outcome.messages))


def _asked(outcome: Outcome) -> list[Option]:
    return [option for said in (outcome.reason, *outcome.messages) for option in options_in(said)]


class _File:
    """Its controls, by the options that they set. Each changes the correction as it is by then."""

    def __init__(self, staged: StagedUpload, outcome: Outcome) -> None:
        self._staged, self._outcome, self._asked = staged, outcome, _asked(outcome)
        self.name, self.key = outcome.path, f"{id(staged)} {outcome.path}"

    @property
    def options(self) -> Options:
        return self._staged.correction(self.name)

    def change(self, **changes: Any) -> None:
        self._staged.correct(self.name, replace(self.options, **changes))

    def change_hints(self, change: Callable[[Hints], Hints]) -> None:
        self.change(hints=change(self.options.hints))

    def controls(self) -> dict[str, Callable[[], None]]:
        controls: dict[str, Callable[[], None]] = {
            "as_": partial(self._hint, "format", "Read as", list(formats.readers())),
            "encoding": partial(self._hint, "encoding", "Encoding", _ENCODINGS, accept_new_options=True),
            "decimal": self._decimal,
            "wide": partial(self._hint, "wide", "Headers name the", column_controls.SIDES, accept_new_options=True),
            "replace": self._if_known,
        }
        said = {**self._mapped("param"), **self.options.labels.params}
        controls |= {name: partial(self._parameter, name) for name in _PARAMETERS if name in said}
        return controls | ({"dates": self._date_order} if self._dated() else {})

    def is_at_issue(self, name: str) -> bool:
        """Whether the reader asks for it, or the user has answered."""
        asked, options = {option.name for option in self._asked}, self.options
        if name == "replace":
            is_known = self._outcome.fate is Fate.UNCHANGED or not asked.isdisjoint(_IF_KNOWN)
            return is_known or options.replace or options.keep
        return name not in _HINTS or name in asked or bool(getattr(options.hints, _HINTS[name]))

    def alike(self, outcomes: Sequence[Outcome]) -> list[str]:
        """The files not yet corrected that have its columns, or that ask what it has answered."""
        own, options = _headers(self._outcome), self.options
        answered = {name for name, hint in _HINTS.items() if getattr(options.hints, hint)}
        answered |= {name for name in ("replace", "keep") if getattr(options, name)}
        answered |= {"param"} if options.labels.params else set()
        others = (o for o in outcomes if o.path in self._staged and o.path not in self._staged.corrections)
        return [o.path for o in others if (own and _headers(o) == own) or answered & {a.name for a in _asked(o)}]

    def copy_to(self, names: Sequence[str]) -> None:
        for name in names:
            self._staged.correct(name, self.options)

    def _mapped(self, option: str) -> dict[str, str]:
        mappings = (o.value for o in self._asked if o.name == option and isinstance(o.value, Mapping))
        return {key: value for mapping in mappings for key, value in mapping.items()}

    def _dated(self) -> dict[str, str]:
        return {
            c: role for c, role in {**self._mapped("column"), **self.options.hints.columns}.items() if role in ORDERS
        }

    def _held_hint(self, name: str) -> dict[str, Any]:
        def choose(value: str | None) -> None:
            self.change_hints(lambda hints: replace(hints, **{name: value}))  # type: ignore[arg-type]

        return held(f"{name} {self.key}", getattr(self.options.hints, name), choose)

    def _hint(self, name: str, label: str, choices: Sequence[str], **more: Any) -> None:
        offered = list(dict.fromkeys(filter(None, [*choices, getattr(self.options.hints, name)])))
        st.selectbox(label, offered, None, placeholder=_AS_FOUND, width=200, **more, **self._held_hint(name))

    def _decimal(self) -> None:
        marks = {",": "comma", ".": "point"}
        st.segmented_control("Decimal mark", list(marks), format_func=marks.__getitem__, **self._held_hint("decimal"))

    def _if_known(self) -> None:
        def choose(way: str) -> None:
            self.change(replace=way == "replace", keep=way == "keep")

        way = "replace" if self.options.replace else "keep" if self.options.keep else "leave"
        more = held(f"known {self.key}", way, choose)
        st.radio("If the lake has this file", list(_IF_KNOWN), 0, _IF_KNOWN.__getitem__, horizontal=True, **more)

    def _date_order(self) -> None:
        columns, ways = self._dated(), {"day_first": "Day first", "month_first": "Month first"}

        def choose(way: str | None) -> None:
            others = {column: role for column, role in self.options.hints.columns.items() if column not in columns}
            self.change_hints(
                lambda hints: replace(hints, columns=others | dict.fromkeys(columns if way else (), way or ""))
            )

        way = self.options.hints.columns.get(next(iter(columns)))
        st.segmented_control(
            "Dates", list(ways), format_func=ways.__getitem__, **held(f"dates {self.key}", way, choose)
        )

    def _parameter(self, name: str) -> None:
        def choose(typed: str) -> None:
            labels = self.options.labels
            params = {other: value for other, value in labels.params.items() if other != name}
            params |= {name: param_value(typed.strip())} if typed.strip() else {}
            self.change(labels=replace(labels, params=params))

        value = str(self.options.labels.params.get(name, ""))
        st.text_input(_PARAMETERS[name], width=200, **held(f"{name} {self.key}", value, choose))


def _headers(outcome: Outcome) -> list[list[str]]:
    return [[column.key for column in table.columns] for table in outcome.decisions]


def _labels(current: Callable[[], Labels], key: str, keep: Callable[[Labels], None], whose: str = "") -> None:
    def choose(name: str, typed: str) -> None:
        value: Any = typed.strip() or None
        if name == "params":
            given = pairs(Option("param"), filter(str.strip, typed.split(",")))
            value = {parameter: param_value(spelt) for parameter, spelt in given.items()}
        elif name == "device" and value:
            value = device_name(value)
        keep(replace(current(), **{name: value}))

    shown = vars(current()) | {"params": ", ".join(f"{name}={value}" for name, value in current().params.items())}
    for place, (name, label) in zip(st.columns([2, 2, 2, 2, 3]), _LABELS.items(), strict=True):
        example = "threads=4, precision=f16" if name == "params" else None
        more = held(f"{name} {key}", shown[name] or "", partial(choose, name))
        place.text_input(label + whose, placeholder=example, **more)
