"""SRT and WebVTT. One reader takes both, since files are often a little of each.

Captions are made for display, so they hold styling, and may show the same words in several cues.
"""

import html
import math
import re
from itertools import count, groupby, pairwise
from typing import NamedTuple

from tibwer.model.errors import InputError
from tibwer.model.tokens import Span
from tibwer.read.formats.timed import Cue, as_rows, seconds
from tibwer.read.rows import Rows, Time
from tibwer.read.source import File
from tibwer.read.speakers import without_labels
from tibwer.text.joining import unbreak

_CLOCK = r"(?:\d+:)?[0-5]?\d:[0-5]?\d(?:[,.]\d+)?"
_TIMES = re.compile(rf"({_CLOCK})\s*-->\s*({_CLOCK})(?:\s.*)?", re.ASCII)
_BROKEN_TIMES = re.compile(r"(?=.*-->).*\d:\d|\d+:\d+(:\d+)?[,.]\d+\s*[-–—>→]", re.ASCII)
_NUMBER = re.compile("[0-9]+")
_STUB = re.compile(r"[0-9]+(:[0-9:,. -]*)?$")  # a cue's number, or the start of its times
_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>", re.IGNORECASE)
# Other tags, such as <noise>, are the transcriber's own, and left to normalisation.
_STYLING = re.compile(
    r"<(r[tp])\b[^>]*>.*?(</\1>|(?=</ruby>))|<[\d:.]+>|\{(\\[^}]*|/?[biu])\}"
    r"|</?([bciusv]|em|strong|font|span|lang|ruby|rb)([.\s][^>]*)?>",
    re.IGNORECASE,
)
_HIGHLIGHT = re.compile(r"(?is)<([ub]|font|c)\b[^>]*>.*?</\1>|\{\\[^}]*\}[^{]+\{\\[^}]*\}")
_BREAK = re.compile(r"<br\s*/?>|\\[Nn]")
_DASH = re.compile(r"[-‐–—]\s*(?!\d)")
_DISPLAYED = re.compile(r"(?: ?(?:[♪♫]|>>+|\\h))+ ?")
_WIDEST = 400  # code points in a row
_BRIEF = 0.05  # seconds, in which nothing can be said


class _Caption(NamedTuple):
    """A cue as it is displayed."""

    line: int
    time: Time
    lines: list[str]
    speaker: str
    highlight: Span | None
    """The part of its lines that is marked as being spoken now."""
    starts_afresh: bool
    """Whether its first row is blank, as in rolling captions that have nothing to carry over."""


def read_subtitles(file: File) -> Rows:
    captions = [_caption(*block) for block in _blocks(file)]
    cues = _once_for_all_highlights(_unrolled(_without_copies(captions)))
    return as_rows(file, cues)


def _blocks(file: File) -> list[tuple[int, Time, list[str], bool]]:
    """List each cue's line number, times and text, and whether a blank line precedes its text."""
    lines = [line.strip() for line in file.lines()]
    # A line end that was converted twice leaves a blank line after every line.
    step = 1 if any(lines[1::2]) else 2
    web = file.head.lstrip().startswith("WEBVTT")
    cues: list[tuple[int, Time, list[str], bool]] = []
    text: list[str] = []  # of the last cue, or of what precedes the first
    loose = 0  # the lines of the last block, while it has no times: a cue's name, or stray text
    after_blank, aside, numbered, last = True, False, False, 0
    for number, line in zip(count(1, step), lines[::step], strict=False):
        if not line:
            after_blank, aside = True, False
            continue
        times = _TIMES.fullmatch(line)
        if not times and (aside or (web and after_blank and _ASIDE.match(line))):
            loose, aside = 0, True
        elif times or _BROKEN_TIMES.match(line):
            numbered = numbered or (not cues and bool(text))
            # A blank line may stray between a cue's name and its times.
            heads = loose == 1 and (not after_blank or (numbered and len(text) > 1))
            if text and ((web and heads) or ((numbered or heads) and _NUMBER.fullmatch(text[-1]))):
                text.pop()
            if text and not cues and not web:
                raise _not_in_a_cue(file, lines)
            time = (seconds(times[1]), seconds(times[2])) if times else (math.nan, math.nan)
            cues.append(
                (number, time, text := [], not any(lines[number - 1 + step : number + step]))
            )
            loose, aside = 0, False
        elif loose == 1 and len(text) > 1 and text[-1] == str(len(cues) + 1):  # the next number
            example = "00:01:02,500 --> 00:01:04,000".replace(",", "." if web else ",")
            raise InputError(f"{file.place(number)} has broken times; write them as {example}")
        else:
            text.append(line)
            loose = 1 if after_blank else loose and loose + 1
        after_blank, last = False, number
    if text and not cues:
        raise _not_in_a_cue(file, lines)
    # Recognisers write empty last cues, and a cut within the last text does not show.
    ends_in_times = file.is_reference and lines and _TIMES.fullmatch(lines[-1])
    if ends_in_times or (loose and text[1:] and _STUB.match(text[-1])):
        raise InputError(f"{file.place(last)} ends in the middle of a cue; copy the file again")
    return cues


def _not_in_a_cue(file: File, lines: list[str]) -> InputError:
    first = next(number for number, line in enumerate(lines, 1) if line)
    return InputError(f"{file.place(first)} is not in a cue; give it a line of times, or remove it")


def _caption(line: int, time: Time, lines: list[str], starts_afresh: bool) -> _Caption:
    text = "\n".join(lines)
    voice, marked = _VOICE.search(text), _HIGHLIGHT.search(text)
    highlight = None
    if marked:
        before, within = (len(unbreak("\n".join(_plain(text[:at])))) for at in marked.span())
        highlight = before, within
    return _Caption(line, time, _plain(text), voice[1] if voice else "", highlight, starts_afresh)


def _plain(text: str) -> list[str]:
    """Return the lines of a cue, without styling, notes of music or the dashes of a dialogue."""
    lines = []
    for line in html.unescape(_STYLING.sub("", _BREAK.sub("\n", text))).split("\n"):
        line = _DISPLAYED.sub(" ", line).strip()
        if dash := _DASH.match(line):  # only then is a dash within the line another speaker's
            line = re.sub(r" [-‐–—] ?(?!\d)", " ", line[dash.end() :])
        lines.append(line)
    return list(filter(None, lines))


def _without_copies(captions: list[_Caption]) -> list[_Caption]:
    """Drop a cue that repeats another with the same times.

    Cues that last no time are all kept, since that is how a model's loop is written.
    """
    distinct: dict[object, _Caption] = {}
    for each in captions:
        shown = each.time, each.speaker, each.highlight, *each.lines
        distinct.setdefault(shown if each.time[0] < each.time[1] else each.line, each)
    return list(distinct.values())


def _unrolled(captions: list[_Caption]) -> list[_Caption]:
    """Keep only the new words of captions that roll or grow.

    Speech repeats too, so this is done only if the file as a whole shows that it is of that kind.
    """
    steps = list(pairwise(captions))
    is_brief = [0 <= caption.time[1] - caption.time[0] <= _BRIEF for _, caption in steps]
    is_held = [bool(new.lines) and new.lines == old.lines[-len(new.lines) :] for old, new in steps]
    fresh = [_new_lines(old.lines, new.lines) for old, new in steps]
    # YouTube shows the finished line alone for an instant, before it moves up.
    pauses = sum(brief and held for brief, held in zip(is_brief, is_held, strict=True))
    # A cue that carries text over and adds other words has rolled. A mantra adds the same again.
    rolls = sum(
        lines != new.lines and lines[-1] not in "".join(old.lines)
        for (old, new), lines in zip(steps, fresh, strict=True)
    )
    has_sign = rolls or any(caption.starts_afresh and caption.lines for caption in captions)
    is_throughout = 3 * pauses >= len(steps) or (2 * rolls > len(steps) and rolls > 1)
    if not (has_sign and is_throughout):
        return captions
    kept = captions[:1]
    for (_, caption), brief, held, lines in zip(steps, is_brief, is_held, fresh, strict=True):
        only_held = brief or (pauses and len(caption.lines) == 1 and not caption.starts_afresh)
        if not (held and only_held) and caption.lines:
            kept.append(caption._replace(lines=lines, highlight=None))
    return kept


def _new_lines(shown: list[str], lines: list[str]) -> list[str]:
    """Return what is left of `lines` without their start, if that is how the `shown` ones end."""
    for size in range(min(len(shown), len(lines), 4), 0, -1):
        *whole, last = shown[-size:]
        if lines[: size - 1] == whole and lines[size - 1].startswith(last):
            rest = [lines[size - 1].removeprefix(last).strip(), *lines[size:]]
            if any(rest):
                return list(filter(None, rest))
    # A caption of one row may roll sideways, clause by clause.
    clauses = shown[-1][-_WIDEST:].split(" ") if len(lines) == len(shown) == 1 else []
    for tail in (" ".join(clauses[k:]) + " " for k in range(1, len(clauses))):
        if lines[0].startswith(tail):
            return [lines[0].removeprefix(tail)]
    return lines


def _once_for_all_highlights(captions: list[_Caption]) -> list[Cue]:
    """Join the cues that show one text while a highlight moves along it."""
    cues: list[Cue] = []
    for _, group in groupby(captions, lambda caption: caption.lines):
        same_text = list(group)
        utterances: list[list[_Caption]] = []
        reached = None
        for caption in same_text:
            if caption.highlight and reached and caption.highlight > reached:
                utterances[-1].append(caption)
            elif caption.highlight:
                utterances.append([caption])
            reached = caption.highlight or reached
        # Beside a highlight that moves, the plain text only fills the pauses.
        moves = any(len(each) > 1 for each in utterances)
        cues += map(_cue, utterances if moves else ([each] for each in same_text))
    return cues


def _cue(captions: list[_Caption]) -> Cue:
    first, time = captions[0], (captions[0].time[0], captions[-1].time[1])
    speaker, text = without_labels("\n".join(first.lines))
    removed = len(unbreak("\n".join(first.lines))) - len(text := unbreak(text))
    starts = {max(0, each.highlight[0] - removed): each.time for each in captions if each.highlight}
    words = list(starts.items()) if len(starts) > 1 else ()
    return Cue(first.line, time, text, first.speaker or speaker, words)
