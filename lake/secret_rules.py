"""Where a text holds a secret: after a name that announces one, in a URL, or in a shape that gives it away.

A label that is taken for a secret pools with others, and labels are full of words such as `token` and `key`. So the
less a name says, the more its value must look like a secret.

The words of a command line may be joined by NUL, which no word can hold. Every pattern is possessive or bounded, and
starts only where a word does, so that the time is linear in the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

# Every text with a secret matches this in lower case, whatever its digits. Polars reads it too: no lookaround.
SIGNS = (
    r"pass|pwd|secret|token(?:[^si]|$)|key|auth|credential|cookie|bearer|jwt|login|_pat(?:[^a-z]|$)|@|-[uk]\b"
    r"|-user|sig(?:nature)?=|\.slack\.|hf_|gh[pousr]_|glpat-|sk[-_]|xox|a[ks]ia|aiza|ya\d\d\.|eyj|nvapi-|pypi-|npm_|\br\d_"
)


class Suspicion(Enum):
    """What a name's value must be, to be taken for a secret."""

    PASSWORD = auto()  # anything, even a number
    PASSWORD_OR_PATH = auto()  # anything but a path, as `pwd` names both
    CERTAIN = auto()  # anything but a quantity
    LIKELY = auto()  # long, or with letters and digits
    POSSIBLE = auto()  # plainly random


class SecretSpan(NamedTuple):
    """`start` and `end` may take in quotes around `value`."""

    start: int
    end: int
    value: str


_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])")
_QUALIFIER = re.compile(r"(?:_?\d+|_(?:read|write|prod|base|value))$")
_NO_SECRET = re.compile(
    r"^(?:no|ask|has)_|(?:^|_)(?:(?:per|first|next|last|inter|single|each|max|min|num|n|new|input|output|prompt|sub"
    r"|eos|bos|eot|pad|unk|sep|cls|mask|stop|start|end|special|image|decode|prefill)_?token"
    r"|(?:cache|sort|primary|partition|group|hash|model|metric|data|input|output|rpc|tracker|device|public)_key)$"
)
_PASSWORD = re.compile(r"(?:password|passwd|passphrase|secret|_pwd|(?:db|user|admin|ssh|smtp|proxy|redis)_?pass)$")
_CREDENTIAL = re.compile(
    r"(?:(?:api|access|secret|private|auth|licen[cs]e|subscription|account|master|signing|encryption|openai|anthropic"
    r"|wandb)_?key(?:s|_id)?|(?:api|access|auth|bearer|refresh|session|security|hub|hf)_?token"
    r"|credentials?|authorization|cookie|(?:github|gitlab|gh)_pat)$"
)
_IN_QUERY = re.compile(r"(?:^|_)(?:key|sig|signature|auth|jwt|pass|pwd)$")

# A switch, a variable or placeholder that stands for the secret, or a tokenizer's own <s> or [MASK].
_NO_VALUE = re.compile(
    r"(?i:true|false|none|null|yes|no|on|off|\*+)[.,)\]}]*|\$\{?[A-Z_][A-Z0-9_]*\}?|\$\(.*|\{[A-Za-z_]++\d{0,2}\}|<.*>|\[\w+\]|[=:].*|"
)
_QUANTITY = re.compile(r"[-+]?\d{0,11}(?:\.\d+|\d)(?:e[-+]?\d+)?(?:[mµun]?s|[kKM%])?[.,)\]}]*")
_PATH = re.compile(r"[/~.]|[A-Za-z]:[/\\]")
# Some tokens begin with a dash. A flag is short, or made of words.
_NO_FLAG = re.compile(r"""["']?(?=[\w-]{0,200}\d)(?=[\w-]{0,200}?(?:[A-Z][a-z]|[a-z][A-Z]|[^\W_]{12}))-[\w-]{9}""")
_ALPHANUMERIC_RUN = re.compile(r"[A-Za-z0-9]{10,}+")

_NAME = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)(?P<quote>\\?["'])?"""
    r"""(?P<sign>=|[ \t]++=[ \t]++|:[ \t]*+|,[ ]?(?=\\?["'])|[ \t]++(?:\\\n[ \t]*+)?|\0)"""
)
_QUOTED = re.compile(r"""(?P<quote>'"'"'|\\?["'])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\0]))*+)(?P=quote)?""")
_SCHEME = re.compile(r"(?i:bearer|basic|token|digest|negotiate|api-?key)[ ]++")
_BARE = re.compile(r"""(?:(?!,[\w.-]{1,40}=)[^\s\0"';&|])*+""")
_BRACED = re.compile(r"\{(?:[^}\n\0]|\}\})*+\}?")
_FOLDER = re.compile(r"""[^\s\0"'/\\]*+""")
_COOKIES = re.compile(r"""[^\n\0"']*+""")
_WORD = re.compile(r"[^\0]*+")
_ONE_WORD = re.compile(r"[^\s\0]*+(?:\0|$)")

_SHAPES = (
    r"hf_[A-Za-z0-9]{30,}+",
    r"(?:gh[pousr]_|npm_|gsk_|r8_|[sr]k_live_)[A-Za-z0-9]{20,}+",
    r"(?:github_pat_|glpat-|xox[abeprs]-|nvapi-|pypi-Ag|AIza|ya29\.|sk-(?:ant|proj|svcacct|or)-)[\w-]{20,}+",
    r"sk-[A-Za-z0-9]{20,}+",
    r"A[KS]IA[A-Z0-9]{16}\b",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
)
_IN_URL = r"""[^\s\0"'/?#@:]"""
_ARGUMENT = r"""["']?([^\s\0"']++)"""
# The user's name goes too, since some services take the token in its place. A password may hold / and @.
_URL_PASSWORD = rf"""(?!\d++[/?#])(?:(?!://)[^\s\0"'@])*+(?:@{_IN_URL}*+(?=@))*+"""
_CURL_USER = r"""(?<![\w-])(?:-u|--user|--proxy-user)[ =\0]["']?[\w.@-]++(?<!\.py)"""
# `pytest -k` takes words. A key has a long stretch of letters with digits all through it.
_RANDOM = r"(?=[\w-]{0,40}?(?=[^\W_]{12})(?:[A-Za-z]{1,12}+\d{1,12}+){3})[\w-]{20,}+"
# In each, the group is the secret.
_PATTERNS = {
    re.compile(rf"(?<![\w-])({'|'.join(_SHAPES)})"): Suspicion.PASSWORD,
    re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([A-Za-z0-9+/=\s\\]++)"): Suspicion.PASSWORD,
    re.compile(rf"://({_IN_URL}++:{_URL_PASSWORD})@(?!sha256:)"): Suspicion.PASSWORD,
    re.compile(rf"://:++({_URL_PASSWORD})@"): Suspicion.PASSWORD,
    re.compile(rf"https?://({_IN_URL}++)@"): Suspicion.PASSWORD,
    re.compile(r"://hooks\.slack\.com/services/([\w/]++)"): Suspicion.PASSWORD,
    re.compile(rf"{_CURL_USER}:(?!//|\d++\b){_ARGUMENT}"): Suspicion.CERTAIN,
    re.compile(rf"\bsshpass[ \0]-p[ \0]?{_ARGUMENT}"): Suspicion.PASSWORD,
    re.compile(rf"\blogin(?:[ \0][^\s\0;&|]{{1,80}}+){{0,4}}?[ \0]-p[ \0]{_ARGUMENT}"): Suspicion.CERTAIN,
    re.compile(rf"""(?<![\w-])-k[ \0=]["']?({_RANDOM})"""): Suspicion.PASSWORD,
    re.compile(r"\b(?:[Bb]earer|wandb[ \0]login)[ \0]([\w.~+/=-]++)"): Suspicion.LIKELY,
}


def secret_spans(text: str) -> list[SecretSpan]:
    """In the order of their starts. They may overlap."""
    spans = list(_after_names(text))
    for pattern, suspicion in _PATTERNS.items():
        spans += [
            SecretSpan(*found.span(1), found[1]) for found in pattern.finditer(text) if is_secret(found[1], suspicion)
        ]
    return sorted(spans)


@lru_cache(maxsize=4096)
def suspicion_of(name: str, in_query: bool = False) -> Suspicion | None:
    """A name counts by its last words: `hf_token` announces a secret, and `token_file` and `max_tokens` do not."""
    words = _QUALIFIER.sub("", "_".join(filter(None, _WORD_BREAK.split(name))).lower())
    flag, variable = name.startswith("-"), name.isupper()
    if _NO_SECRET.search(words):
        return None
    if _PASSWORD.search(words):
        return Suspicion.PASSWORD
    if words == "pwd" and not in_query:
        return Suspicion.PASSWORD_OR_PATH
    if _CREDENTIAL.search(words) or (in_query and _IN_QUERY.search(words)):
        return Suspicion.CERTAIN
    if words.endswith("token"):
        return Suspicion.CERTAIN if flag or variable or in_query else Suspicion.LIKELY
    last = words.rpartition("_")[2]
    if last == "jwt" or (variable and last == "key"):
        return Suspicion.LIKELY
    return Suspicion.POSSIBLE if last == "auth" or (flag and last in ("key", "pass")) else None


def is_secret(value: str, suspicion: Suspicion) -> bool:
    if _NO_VALUE.fullmatch(value):
        return False
    if suspicion is Suspicion.PASSWORD_OR_PATH:
        return not _PATH.match(value) and is_secret(value, Suspicion.PASSWORD)
    if _QUANTITY.fullmatch(value):
        return suspicion is Suspicion.PASSWORD and value.isdigit() and len(value) >= 4
    if suspicion is Suspicion.LIKELY:
        return len(value) >= 10 or (len(value) >= 6 and any(map(str.isdigit, value)))
    if suspicion is Suspicion.POSSIBLE:
        return any(not run.isalpha() for run in _ALPHANUMERIC_RUN.findall(value))
    return True


def _after_names(text: str) -> Iterator[SecretSpan]:
    at = 0
    while named := _NAME.search(text, at):
        at = named.end()
        before = text[named.start() - 1 : named.start()] if named.start() else ""
        suspicion = suspicion_of(named["name"][-80:], before in ("?", "&"))
        if before == ";" and named["name"].lower() == "pwd":  # a connection string
            suspicion = Suspicion.PASSWORD
        if suspicion and _takes_value(named):
            span = _value(named, before)
            at = max(at, span.end)
            is_flag = named["name"].startswith("-")  # after which a second = or : can only be part of the value
            if is_secret(span.value.lstrip("=:") if is_flag else span.value, suspicion):
                yield span


def _takes_value(named: re.Match[str]) -> bool:
    name, sign = named["name"], named["sign"]
    if "=" in sign:
        return True
    if sign[0] == ":":  # as in a header or in JSON, but not in `tokens.py:token:build`
        return len(sign) > 1 or bool(named["quote"]) or "-" in name or name.lower() == "authorization"
    followed_by_flag = named.string.startswith(("-", "'-", '"-'), named.end())
    followed_by_flag = followed_by_flag and not _NO_FLAG.match(named.string, named.end())
    return name.startswith("-") and not name.startswith("--use") and not followed_by_flag


def _value(named: re.Match[str], before: str) -> SecretSpan:
    text, start = named.string, named.end()
    if _fills_word(named, before):
        return _span(_WORD, text, start)
    if quoted := _QUOTED.match(text, start):
        # In a shell's line the quotes go too, so that no trace of the secret parts two runs.
        in_shell = not named["quote"] and ":" not in named["sign"]
        return SecretSpan(*quoted.span(0 if in_shell else "value"), quoted["value"])
    if named["name"].lower().endswith("cookie") and ":" in named["sign"]:
        return _span(_COOKIES, text, start)
    if before == ";" and text.startswith("{", start):  # as a connection string quotes
        return _span(_BRACED, text, start)
    if before in ("/", "\\"):
        return _span(_FOLDER, text, start)
    scheme = _SCHEME.match(text, start) if named["name"].lower().endswith("authorization") else None
    span = _span(_BARE, text, scheme.end() if scheme else start)
    value = span.value if _NO_VALUE.fullmatch(span.value) else span.value.rstrip(",)]}\\")
    return SecretSpan(span.start, span.start + len(value), value)


def _fills_word(named: re.Match[str], before: str) -> bool:
    """Whether the value is all the rest of a command's word. That is not so in a script: `sh -c "KEY=x run"`."""
    text = named.string
    if named["sign"] == "\0":
        return True
    if before != "\0" or named["sign"] != "=":
        return False
    previous = text[text.rfind("\0", 0, named.start() - 1) + 1 : named.start() - 1]
    in_list = previous in ("env", "-e", "--env") or "=" in previous.partition("-")[0]
    return named["name"].startswith("-") or in_list or bool(_ONE_WORD.match(text, named.end()))


def _span(pattern: re.Pattern[str], text: str, start: int) -> SecretSpan:
    found = pattern.match(text, start)
    assert found  # each of these patterns matches the empty text
    return SecretSpan(start, found.end(), found[0])
