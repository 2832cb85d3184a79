"""The lake that the app shows, and whether it may be changed."""

import ipaddress
import os
import shlex
from pathlib import Path

import streamlit as st

from benchlake.analysis.scope import Scope
from benchlake.api.lake import Lake
from benchlake.lake import manifest as manifests
from benchlake.lake.snapshot import Limits, Snapshot, open_lake

SQL_LIMITS = Limits(seconds=30, memory_mib=2048)


def folder() -> Path:
    return Lake().folder


def lake_option() -> str:
    """What a command needs to find this lake."""
    return f" --lake {shlex.quote(str(folder()))}"


def read_only() -> bool:
    """Anyone who can reach the app could otherwise change the lake, so only loopback may write."""
    address = st.get_option("server.address") or ""
    try:
        local = address == "localhost" or ipaddress.ip_address(address).is_loopback
    except ValueError:
        local = False
    return not local or bool(os.environ.get("BENCHLAKE_READ_ONLY"))


def version() -> str:
    """It changes with every commit."""
    return _version(manifests.read(folder()))


def lake(limits: Limits | None = None) -> Snapshot:
    """The lake as it is now. Where there is none yet, an empty one."""
    manifest = manifests.read(folder())
    return _open(_version(manifest), limits, manifest)


def scope() -> Scope:
    """The runs that the shared filters leave."""
    chosen: Scope = st.session_state["scope"]
    return chosen


def dialog_open() -> bool:
    """While one is, Live waits, because a redraw would close it."""
    return bool(st.session_state.get("dialog open"))


def set_dialog_open(is_open: bool) -> None:
    st.session_state["dialog open"] = is_open


def _version(manifest: manifests.Manifest | None) -> str:
    return f"{folder()} {manifest.lake_id} {manifest.version}" if manifest else str(folder())


@st.cache_resource(max_entries=3, show_spinner=False)
def _open(version: str, limits: Limits | None, _manifest: manifests.Manifest | None) -> Snapshot:
    return open_lake(folder(), limits) if _manifest else Snapshot(folder(), manifests.empty(), limits)
