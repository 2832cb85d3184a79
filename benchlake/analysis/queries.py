"""SQL that lives in a file beside its caller."""

from pathlib import Path


def query_beside(module_file: str, name: str, **parts: object) -> str:
    """The text of `<name>.sql`, with its `{placeholders}` filled. The parts are SQL, so quote a user's text first."""
    return Path(module_file).with_name(f"{name}.sql").read_text().format(**parts)
