"""The headings above results that were pasted into one file. They may be all that tells two apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchlake.ingest import markdown
from benchlake.ingest.readers.llm.results import ToolResult

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_BANNER = re.compile(r"(?:={3,}|-{3,}|\*{4,}|#{7,}|>{4,}) *(\w.{0,100}?)[ =*#<>-]*")
_BANNER_LEVEL, _CAPTION_LEVEL, _LEAD_IN_LEVEL = 7, 8, 9
_LONGEST_CAPTION = 80
_REPEAT = re.compile(r"(?i)\W*\b(?:run|trial|repeat|rep|round|iteration|attempt) *#?\d+(?: *(?:/|of) *\d+)?\b\W*")


def with_sections(
    text: str, results: Sequence[ToolResult], *, is_markdown: bool, has_answers: bool
) -> Iterator[ToolResult]:
    """Each result with the detail `section`: its headings, less those of all and such as `Run 2`.

    Where a log `has_answers`, the model's own headings must not count.
    """
    blocks = {result.lines.start: result.lines.stop for result in results}
    paths = dict(_paths(text, blocks, is_markdown, has_answers))
    shared = set.intersection(*map(set, paths.values())) if paths else set()
    for result in results:
        section = " / ".join(title for title in paths.get(result.lines.start, ()) if title not in shared)
        yield replace(result, details={**result.details, "section": section}) if section else result


def _paths(text: str, blocks: dict[int, int], is_markdown: bool, has_answers: bool) -> Iterator[tuple[int, list[str]]]:
    titles: dict[int, str] = {}
    fenced, resume, previous = False, 0, ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        is_fence, found = line.startswith(("```", "~~~")), None
        if is_fence and not fenced and previous:
            found = (_CAPTION_LEVEL, previous)
        elif number in blocks and not has_answers and previous.endswith(":"):
            found = (_LEAD_IN_LEVEL, previous)
        elif number in blocks or number < resume:
            pass
        elif (heading := _HEADING.fullmatch(line)) and (not fenced if is_markdown else not has_answers):
            found = (len(heading[1]), heading[2])
        elif len(line) < 200 and (banner := _BANNER.fullmatch(line)):
            found = (_BANNER_LEVEL, banner[1])
        if found:
            level, title = found
            titles = {above: name for above, name in titles.items() if above < level}
            titles[level] = _REPEAT.sub(" ", markdown.plain(title[:200])).strip(" :#")
        if number in blocks:
            resume = blocks[number]
            yield number, [title for title in titles.values() if title]
        if line:
            is_caption = not (found or is_fence or number < resume) and len(line) <= _LONGEST_CAPTION
            previous = line if is_caption else ""
        fenced ^= is_fence
