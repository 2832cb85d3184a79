import pytest

from tests.browsing import CHROMIUM, thrifty_browsers


@pytest.fixture(scope="session")
def profiles(tmp_path_factory):
    return [tmp_path_factory.mktemp("profile") for _ in range(2)]


@pytest.fixture(scope="module")
def browser(profiles):
    if not CHROMIUM:
        pytest.skip("there is no Chromium on PATH")
    with thrifty_browsers(profiles[0]) as [started]:
        yield started
