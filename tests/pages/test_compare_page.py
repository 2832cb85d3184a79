"""/compare starts from the older side, swaps its sides, and gives a paper's table."""

from datetime import datetime
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.analysis.sampled import sampled


def test_the_button_swaps_the_sides_and_the_paper_follows(benchlake, monkeypatch):
    for name, month, level in (("april", 4, 1.0), ("march", 3, 2.0)):
        benchlake.store(
            sampled("net", [level * 0.99, level * 1.01] * 3, started_at=datetime(2031, month, 1)), experiment=name
        )
    monkeypatch.setenv("BENCHLAKE_LAKE", str(benchlake.lake))
    app = AppTest.from_string("from app import main; main()", default_timeout=120).run()
    app.switch_page(str(Path(__file__).resolve().parents[2] / "pages/compare.py")).run()
    assert list(app.dataframe[0].value["ratio"]) == [0.5]
    next(button for button in app.button if button.label == "Swap").click().run()
    assert list(app.dataframe[0].value["ratio"]) == [2]
    assert [app.selectbox(side).value for side in ("base", "new")] == ["april", "march"]
    app.query_params["view"] = "paper"
    app.run()
    assert not app.exception
    assert list(app.dataframe[0].value["speedup"]) == [pytest.approx(0.5)]
    assert any("| net | **1.000** ± 0.011 | 2.000 ± 0.023 |" in code.value for code in app.code)
