"""The arguments of a Python benchmark, from the text above its results: as it printed them, or as they were typed."""

import re
from collections.abc import Iterable

_PRINTED = re.compile(r"[(,] ?(\w+)=(?:'([^'\n]*)'|([\w.+-]+)(?=[,)]))")
_TYPED = re.compile(r"""(?<!\S)--([\w-]+)[ =]+['"]?([\w/.~][^\s'"\\`]*)""")


def arguments(text: str, names: Iterable[str]) -> dict[str, str]:
    """The last value of each name. Only those asked for are given, since others may be secrets."""
    found = {name.replace("-", "_"): value for name, value in _TYPED.findall(text)}
    for line in re.findall(r"Namespace\(.*", text):
        found |= {name: quoted or bare for name, quoted, bare in _PRINTED.findall(line) if bare != "None"}
    if "model_path" in found:  # SGLang's name for it
        found.setdefault("model", found["model_path"])
    return {name: found[name] for name in names if name in found}
