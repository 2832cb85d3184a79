"""Selected rows, which the URL names by what they are."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import polars as pl
import streamlit as st

from benchlake.analysis import identity
from benchlake.analysis.naming import text_width
from benchlake.charts.readable import readable_table
from benchlake.pages.parts import controls, session, url

_ROW_PX, _ROWS = 35, 7
_LETTER_PX, _WIDEST_PX = 7, 400
_MOST_NAMED = 100  # A server takes a URL of some 64 KB, and Streamlit one of 1,000 fields.


class Selection:
    """The `places` in a frame of the rows that the URL has under `key`. A table and a chart may share it."""

    def __init__(
        self, frame: pl.DataFrame, key: str, by: Sequence[str] | identity.Named | None = None, many: bool = False
    ) -> None:
        self.frame, self.key, self._by, self._many = frame, key, by, many
        asked = url.get_all(key)[: None if many else 1]
        known = {name: place for place, name in enumerate(self._named.names)} if asked else {}
        names = [name for value in asked for name in st.session_state.get(f"rows {value}", [value])]
        found = {name: known[name] if name in known else self._named.find(name) for name in names if name}
        self.places = sorted({place for place in found.values() if place is not None})
        lost = [name for name, place in found.items() if place is None]
        if lost and url.is_missing(key, self._named.names):
            controls.say(f"The selected “{lost[0]}”{' with others' * (len(lost) > 1)} {controls.MISSING}")
        elif lost:
            url.keep(key, self._spelt(self.places))

    def bound(self, kind: str, read: Callable[[Any], Sequence[int]], stamp: object = None) -> dict[str, Any]:
        """The `key` and `on_select` of a table or chart. It is made anew when its rows, or the URL's, are others."""
        slot = f"{kind} {self.key}"
        rows = (self.frame.hash_rows().implode().hash().item() if self.frame.width else 0, stamp)
        count, *shown = st.session_state.get(slot, (0,))
        count += shown != [rows, self.places]
        st.session_state[slot] = (count, rows, self.places)

        def on_select() -> None:
            places = sorted(place for place in read(st.session_state[key]["selection"]) if place < self.frame.height)
            st.session_state[slot] = (count, rows, places)
            if places != self.places:
                url.change({self.key: self._spelt(places)})

        key = f"{slot} {count}"
        return {"key": key, "on_select": on_select}

    def table(self, metric: str | None = None, rows: int = _ROWS) -> None:
        shown = readable_table(self.frame, metric)
        st.dataframe(
            shown,
            hide_index=True,
            placeholder="",
            height=_ROW_PX * (min(max(shown.height, 1), rows) + 1) + 3,
            column_config={column.name: _config(column.head(rows)) for column in shown},
            selection_mode="multi-row" if self._many else "single-row",
            selection_default={"selection": {"rows": self.places}},
            **self.bound("table", lambda selected: selected["rows"]),
        )

    @cached_property
    def _named(self) -> identity.Named:
        if isinstance(self._by, identity.Named):
            return self._by
        return identity.of_rows(session.scope().lake, self.frame, self._by)

    def _spelt(self, places: Sequence[int]) -> list[str]:
        """More rows than a URL can hold are kept for this tab only, and elsewhere are said to be missing."""
        names = [self._named.names[place] for place in places]
        if len(names) <= _MOST_NAMED:
            return names
        handle = f"{len(names)} rows {abs(hash(tuple(names))):x}"
        st.session_state[f"rows {handle}"] = names
        return [handle]


def _config(first: pl.Series) -> Any:
    """The grid sizes a column without its outliers, which would cut a few names among blanks to a few letters."""
    if first.dtype.is_float():
        return st.column_config.NumberColumn(format="%g")
    if first.dtype == pl.String or first.dtype == pl.Datetime:
        letters = [text_width(str(value or "")) + 2 for value in first]
        if letters and max(letters) > max(1.5 * sum(letters) / len(letters), len(first.name) + 2):
            return st.column_config.Column(width=min(_LETTER_PX * max(letters), _WIDEST_PX))
    return st.column_config.Column()
