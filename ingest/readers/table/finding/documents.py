"""The pipe tables of a Markdown page or a log, each with the headings above it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from benchlake.ingest import markdown
from benchlake.ingest.columnar import Block, block_of
from benchlake.ingest.delimited import Records
from benchlake.ingest.log import Log
from benchlake.ingest.markdown import PipeTable
from benchlake.ingest.readers.table.finding import captions, dittos, grids, pivots
from benchlake.ingest.readers.table.finding.tables import Table

_HEADING = re.compile(r"(#{1,6}) +(.*?)[ #]*")
_NEAR_LINES = 12
_MAX_CAPTION_CHARS = 160


def tables(log: Log, is_page: bool) -> Iterator[Table]:
    """In a log, a line that starts with # is no heading."""
    found = list(markdown.tables(log))
    stack: list[tuple[int, str, list[str]]] = [(0, "", [])]  # each heading's level, its text, and the text below it
    paths, nearest, fenced = [], [], False
    aboves: list[tuple[str, ...]] = []
    for table in found:
        own: list[str] = []
        for _, line in table.above:
            fenced ^= line.startswith(("```", "~~~"))
            if is_page and not fenced and (heading := _HEADING.fullmatch(line[:500])):
                level, own = len(heading[1]), []
                stack = [*(entry for entry in stack if entry[0] < level), (level, markdown.plain(heading[2]), own)]
            else:
                own.append(line)
        if not aboves and own is not stack[-1][2]:
            stack[0][2].extend(own)
        outer = [text for _, heading, lines in reversed(stack) for text in (heading, *lines[:_NEAR_LINES])]
        aboves.append(tuple(filter(None, map(markdown.plain, [*own[::-1][:_NEAR_LINES], *outer]))))
        paths.append([title for _, heading, _ in stack if (title := captions.tidied(heading))])
        nearest.append(own[::-1][:_NEAR_LINES])
    titles = captions.titles(_told_apart(paths, nearest, found))
    for number, table in enumerate(found):
        yield Table(number, table.line, _block(table), "|", titles[number], aboves[number])


def _told_apart(paths: list[list[str]], nearest: list[list[str]], found: Sequence[PipeTable]) -> list[list[str]]:
    """Tables under one heading are told apart by a line above them that the others lack, if they have one."""
    sharing = Counter(
        (tuple(path), table.header[0] if table.header else "") for path, table in zip(paths, found, strict=True)
    )
    repeated = Counter(line for lines in nearest for line in set(lines))
    told = []
    for path, lines, table in zip(paths, nearest, found, strict=True):
        own = [line for line in lines if repeated[line] == 1 and len(line) < _MAX_CAPTION_CHARS]
        own = sorted(own, key=lambda line: not line.startswith(("**", "__", "<summary", "<b>")))
        shared = sharing[tuple(path), table.header[0] if table.header else ""] > 1
        caption = captions.tidied(markdown.plain(re.sub(r"</?summary>", "", own[0]))) if own and shared else ""
        told.append([*path, caption] if caption else path)
    return told


def _block(table: PipeTable) -> Block:
    header, rows = table.header or [""], table.rows
    if rows and not any(header):
        header, rows = rows[0][1], rows[1:]
    top = [header, *(cells for _, cells in rows[: pivots.MOST_ROWS - 1])]
    if pivot := pivots.find([grids.trimmed(cells) for cells in top]):
        header, rows = pivot.header, rows[pivot.height - 1 :]
    while not pivot and rows and (joined := grids.joined_header(header, rows[0][1])):
        header, rows = joined, rows[1:]
    # Markdown lets a row leave out its last cells.
    padded = [cells + [""] * (len(header) - len(cells)) for _, cells in rows]
    block = as_laid_out(block_of(header, Records([line for line, _ in rows], padded)))
    return pivot.melted(block) if pivot else block


def as_laid_out(block: Block) -> Block:
    """For the eye, a label is written once and holds for the rows below it, and so does a row that is only a label."""
    rows = [list(row) for row in zip(*block.columns, strict=True)]
    if not rows or len(block.names) < 3:
        return block
    groups, group = [], ""
    kept: list[int] = []
    for place, row in enumerate(rows):
        if not any(row[1:]) and not grids.is_number(row[0]):
            group = row[0]
            continue
        for at in range(len(row) - 1 if kept else 0):
            if row[at] not in dittos.MARKS:
                break
            row[at] = rows[kept[-1]][at] if any(row[at + 1 :]) and not _is_measured(rows[kept[-1]][at]) else ""
        groups.append(group)
        kept.append(place)
    columns = [[rows[place][at] for place in kept] for at in range(len(block.names))]
    grouped = len(set(groups)) > 1 and bool(groups[0])
    names = [*block.names, *(["group"] if grouped else [])]
    return Block(names, [block.lines[place] for place in kept], columns + [groups] * grouped, block.bad)


def _is_measured(cell: str) -> bool:
    return grids.is_number(cell) and not cell.isdigit()
