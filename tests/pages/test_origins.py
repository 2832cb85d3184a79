import importlib
import socket
from unittest.mock import Mock

from streamlit.web.server.server_util import is_url_from_allowed_origins


def test_another_origin_is_refused_without_asking_any_host(monkeypatch):
    importlib.import_module("app")
    network = Mock(side_effect=OSError("this test has no network"))
    monkeypatch.setattr(socket, "socket", network)
    monkeypatch.setattr(socket, "getaddrinfo", network)
    assert not is_url_from_allowed_origins("http://elsewhere.invalid")
    assert not network.called
