"""What a file's name says was measured. A count, a seed, a date, a job's id or a hash says only which repeat it is.

`eager_run0.json` and `eager-2026-01-05.json` are both `eager`. `fft_1` to `fft_3` count, and `fft_128` is a size.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import takewhile

WORD = re.compile(r"[^\W_]+(?:(?<=\d)\.\d[^\W_]*)*")  # `v0.1` is one

_ENDING = re.compile(r"(?:\.[a-z][a-z0-9]{0,5})?(?:\.gz)?$", re.IGNORECASE)
_REPEAT = "run|rep|repeat|repetition|replicate|round|seed|trial|try|attempt|take|pass|part|shard|job|pid|session"
_OF_CI = r"(?:build|pipeline|nightly)[-_ =]?\d{3,}"  # `build1` and `build2` may be two ways to build it
_ANY_FILE = "run|rerun|retry|again|copy|results?|out|output|raw|samples"
_ANY_FILE += "|summary|summaries|aggregated?|stats|statistics|means|averages"
_ANY_FILE += "|latency|latencies|timings?|times|metrics|measurements"
_MONTH = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
_MONTH += "|nov(?:ember)?|dec(?:ember)?"
_DAY = rf"(?:19|20)\d\d[-_./]?[01]\d[-_./]?[0-3]\d|\d\d[-_.]\d\d[-_.]20\d\d|(?:{_MONTH})[-_ ]?[0-3]?\d(?:[-_ ]20\d\d)?"
_DATE = rf"(?:{_DAY})(?:[-_T /]?\d\d?(?:[-_:.h]\d\d?|\d\d){{1,2}}Z?)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_HASH = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|g?(?=\d*[a-f])[0-9a-f]{7,64}|tmp\.[a-z0-9]{6,10}|tmp\w{8}"
_ALONE = r"(?<![^\W_])(?:{})(?![^\W_])"
_OF_A_REPEAT = re.compile(_ALONE.format(rf"(?:{_REPEAT})[-_ =]?\d+|{_OF_CI}|{_DATE}|{_HASH}") + r"| ?\(\d+\)", re.I)
_OF_ANY_FILE = re.compile(_ALONE.format(_ANY_FILE), re.IGNORECASE)
# Elsewhere a number that is joined to a word is part of it, as in O2, fp16 and v3.
_MAY_COUNT = re.compile(r"(?<![^\W_])(results?|out|output|log|bench|benchmark|test|exp|iter|process|r)(?=\d)", re.I)
_NUMBER = re.compile(r"(?<![^\W_])(?<!\d\.)[0-9]{1,20}(?![^\W_]|\.\d)")
_AFTER_A_SETTING = re.compile(
    r"(?<![^\W_])(?:n|bs|batch|size|threads?|workers?|gpus?|cores?|streams?|tp|level|opt|v|version"
    r"|llama|phi|gemma|qwen|gpt|yolo|squeezenet1)[-_ ]$|=$",
    re.IGNORECASE,
)
_WHEN = "old|older|new|newer|now|cur|curr|current|recent|stale|latest|previous|prev|earlier|later|before|after"
_WHEN += "|first|second|third|last|today"
_UNDOTTED = r"(?<!\d\.)\d+(?!\.\d)"  # a version says what ran
_OF_A_TIME = re.compile(
    _ALONE.format(f"{_WHEN}|yesterday|morning|evening|night|{_MONTH}|(?:day|week|night)?{_UNDOTTED}"), re.I
)
_NUMBERED = re.compile(_ALONE.format(r"((?:run|rep|repeat|replicate|round|trial|seed)[-_ =]?)\d{1,4}"), re.I)
_IDS = re.compile(r"\d{5,}")
_JOINTS = "-_. "

_SPELLINGS = {
    "batch_size": "batch[-_ ]?size|bsz?|batch",
    "threads": "(?:n|num)?_?threads?",
    "workers": "(?:num_?)?workers",
    "streams": "n?streams",
    "tp": "tp",
    "seq_len": "seq(?:_?len)?",
    "concurrency": "conc(?:urrency)?",
    "prompt_tokens": "isl",
    "output_tokens": "osl",
}
_NOT_A_RANGE = r"(?!-\d\d\d?(?![^\W_]|-\d)|[-_ ]to[-_ ]|\.\d)"
_VALUE = r"\d{4}-\d\d-\d\d|-?\d+(?:\.\d+)?(?:e-?\d+)?|[^\W_]+(?:\.\d+)*"
SETTING = re.compile(
    r"(?<![^\W_])(?:"
    + "".join(rf"(?:{spelt})[-_= ]?(?P<{name}>\d{{1,6}}){_NOT_A_RANGE}|" for name, spelt in _SPELLINGS.items())
    + r"(?P<count>\d{1,4})[-_]?(?P<of>threads|workers|streams)"
    + rf"|(?P<key>(?:(?:num|max|n)_)?[a-z][a-z0-9]{{0,30}})=(?P<value>{_VALUE})"
    + r"|(?P<precision>b?fp(?:4|8|16|32|64)|bf16|tf32|b?float(?:16|32|64)|u?int(?:4|8|16)|f16|f32|w\d+a\d+)"
    + r"|(?P<quantization>i?q[1-8]_(?:[01]|k(?:_[sml])?|nl|xx?s))"
    + r")(?![^\W_])",
    re.IGNORECASE,
)


def words_of(paths: Iterable[str]) -> dict[str, list[str]]:
    """Each path's words, folders included, without those that only tell repeats apart."""
    return {path: WORD.findall(name) for path, name in bare({path: stem(path) for path in paths}).items()}


def repeats_together(paths: Iterable[str]) -> dict[str, str]:
    """`a_run1.csv` and `a_run2.csv` both as `a_run*.csv`. A path with no such sibling is left out."""
    patterns = {path: _NUMBERED.sub(r"\1*", path) for path in paths}
    counts = Counter(patterns.values())
    return {path: pattern for path, pattern in patterns.items() if counts[pattern] > 1}


def setting_of(match: re.Match[str]) -> tuple[str, str]:
    """The name and the value of a `SETTING`, such as `bs8`, `4threads`, `lr=0.1` or `fp16`."""
    if match["key"]:
        return match["key"], match["value"]
    if match["of"]:
        return match["of"].lower(), str(int(match["count"]))
    key = match.lastgroup or ""
    return key, str(int(match[key])) if key in _SPELLINGS else match[key].lower() if key == "precision" else match[key]


def subject_of(name: str) -> str:
    """Without its settings, repeats and joints, so that `Kws-Large_int8_run2` and `kws_large` are alike."""
    rest = SETTING.sub("", name)
    return "".join(WORD.findall(bare({rest: rest})[rest].casefold()))


def stem(path: str) -> str:
    return _ENDING.sub("", path.replace("\\", "/"), count=1)


def below_their_folder(paths: Collection[str]) -> dict[str, str]:
    """The `stem` of each path, from the last folder that holds them all."""
    parts = {path: stem(path).split("/") for path in paths}
    levels = zip(*(own[:-1] for own in parts.values()), strict=False)
    start = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return {path: "/".join(own[start:]) for path, own in parts.items()}


def bare(names: dict[str, str]) -> dict[str, str]:
    """The names without what only tells repeats apart. Whether a number does so depends on its neighbours."""
    found = uncounted({key: _MAY_COUNT.sub(r"\1_", _OF_A_REPEAT.sub("", name)) for key, name in names.items()})
    return {key: tidy(_OF_ANY_FILE.sub("", name)) for key, name in found.items()}


def timeless(name: str) -> str:
    """Without the words that say when, as an experiment's `old` or `march` does."""
    return tidy(_OF_A_TIME.sub("", name))


def uncounted(names: dict[str, str]) -> dict[str, str]:
    """The names without the numbers that count them. `b_1` loses its own too, beside `a_1` and `a_2`."""
    families: dict[tuple[str, str], set[int]] = defaultdict(set)
    places = {name: _numbers_of(name) for name in set(names.values())}
    for own in places.values():
        for family, number in own:
            families[family].add(int(number[0]))
    counting = {family for family, numbers in families.items() if _are_counts(numbers)}
    counts = {number for family in counting for number in families[family]}
    lone = {family for family, own in families.items() if len(own) == 1 and not family[1] and own <= counts}
    rests = {}
    for name, own in places.items():
        rest = name
        for family, number in own[::-1]:
            if (
                family in counting
                or family in lone
                or (number[0] in "012" and not family[1] and _is_again(name, places))
            ):
                rest = rest[: number.start()] + rest[number.end() :]
        rests[name] = name if rest == name else tidy(rest)
    return {key: rests[name] for key, name in names.items()}


def without(words: Collection[str], name: str) -> str:
    return tidy(WORD.sub(lambda word: "" if word[0] in words else word[0], name))


def tidy(name: str) -> str:
    """Without the joints that removed words have left."""
    parts = (re.sub(f"([{_JOINTS}])[{_JOINTS}]+", r"\1", part).strip(_JOINTS) for part in name.split("/"))
    return "/".join(filter(None, parts))


def _numbers_of(name: str) -> list[tuple[tuple[str, str], re.Match[str]]]:
    """Each number that may count, with the rest of the name, which its family shares. Ids may all differ at once."""
    found = [number for number in _NUMBER.finditer(name) if not _AFTER_A_SETTING.search(name, 0, number.start())]
    return [((_IDS.sub("#", name[: n.start()]), _IDS.sub("#", name[n.end() :])), n) for n in found]


def _is_again(name: str, names: Collection[str]) -> bool:
    """`a_2` beside `a`."""
    return name[:-1].rstrip(_JOINTS) in names


def _are_counts(numbers: Collection[int]) -> bool:
    """Counts follow one another, but for a lost one. Ids are long, and sizes are round or double."""
    if len(numbers) < 2:
        return False
    if min(numbers) >= 10_000:
        return any(number % 100 and number % 256 for number in numbers)
    if max(numbers) > 2 and all(number.bit_count() == 1 for number in numbers):
        return False
    return 3 * (max(numbers) - min(numbers) + 1) <= 4 * len(numbers)
