"""What `ingest` does with a file, given what the lake knows of it. docs/sources.md has the same rules as a table."""

from dataclasses import dataclass
from enum import Enum, auto

from benchlake.ingest.options import Options


class Match(Enum):
    """How a file's content stands to what the lake has read."""

    NEW = auto()
    SAME = auto()  # known bytes, wherever they now lie, gzipped or not
    GROWN = auto()  # known bytes with more after them, or a rewritten file that has kept all its values
    CHANGED = auto()  # other bytes at a known path


class LabelChange(Enum):
    """How the call's labels stand to those that the file was given before."""

    NONE = auto()
    ADDS = auto()
    CONTRADICTS = auto()


class Action(Enum):
    READ = auto()  # as one more source, beside whatever is stored
    APPEND = auto()  # add only the values that it has gained
    UPDATE = auto()  # fill the labels that are unset, and read it again if new options make that read otherwise
    REPLACE = auto()
    SKIP = auto()
    ASK = auto()  # it could be a correction or another measurement, and only the user knows


@dataclass(frozen=True, slots=True)
class Situation:
    """A file, and what the lake knows of it."""

    match: Match
    named: bool = False  # by the user, and not just found in a folder
    labels: LabelChange = LabelChange.NONE
    new_options: bool = False  # the call has reading options that the file was not read with
    new_companions: bool = False  # a file that is opened beside it has changed
    removed: bool = False  # all that it gave was removed or replaced
    is_duplicate: bool = False  # it counts as removed, because other files had given all its results
    is_copy: bool = False  # the file that was read is another one
    original_in_call: bool = False
    is_recent: bool = False  # a copy that was written after the call's known files were last read
    other_board: bool = False  # a copy whose host, device or model is not the original's
    is_repeatable: bool = False  # a longer copy with only such figures as a new measurement gives again: sizes, scores

    @property
    def may_be_new(self) -> bool:
        """Tonight's file may have the very bytes of last night's, and only the user can tell it from a backup."""
        return self.is_recent and self.labels is LabelChange.CONTRADICTS and not self.removed


def decide(file: Situation, options: Options, found_new: bool) -> Action:
    """`found_new` says that the call has new results. Its labels and reading options are then meant for those."""
    match file.match:
        case Match.NEW:
            return Action.READ
        case Match.CHANGED if options.replace:
            return Action.REPLACE
        case Match.CHANGED:
            return Action.READ if options.keep or file.labels is not LabelChange.NONE else Action.ASK
        case Match.GROWN if file.is_copy:
            is_another = file.labels is LabelChange.CONTRADICTS and file.named and (file.is_repeatable or options.keep)
            return Action.READ if file.other_board or is_another else Action.APPEND
        case Match.GROWN if options.replace and not options.growing:
            return Action.REPLACE
        case Match.GROWN:
            return Action.UPDATE if (file.new_options or file.new_companions) and not file.removed else Action.APPEND
        case Match.SAME if file.is_copy:
            return _decide_copy(file, options, found_new)
        case Match.SAME:
            return _decide_known(file, options, found_new)


def _decide_copy(file: Situation, options: Options, found_new: bool) -> Action:
    if file.original_in_call:
        return Action.READ if file.may_be_new and (file.other_board or options.keep) else Action.SKIP
    if file.other_board:
        return Action.READ
    if file.removed:
        return Action.READ if options.replace else Action.SKIP
    says_more = file.labels is not LabelChange.NONE or file.new_options
    return Action.READ if says_more and not found_new else Action.SKIP


def _decide_known(file: Situation, options: Options, found_new: bool) -> Action:
    if options.replace:
        return Action.REPLACE
    if file.removed:
        is_anew = file.named and (options.keep or (file.labels is LabelChange.CONTRADICTS and not found_new))
        return Action.READ if file.is_duplicate and is_anew else Action.SKIP
    if found_new:
        return Action.UPDATE if file.new_companions else Action.SKIP
    if file.labels is LabelChange.CONTRADICTS:
        return Action.READ if file.named or options.keep else Action.ASK
    return Action.UPDATE if file.labels is LabelChange.ADDS or file.new_options or file.new_companions else Action.SKIP
