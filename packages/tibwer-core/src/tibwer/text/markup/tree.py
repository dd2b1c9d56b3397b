"""What every markup is parsed into: texts, and choices between branches."""

from typing import NoReturn, TypeAlias

from tibwer.model.errors import InputError

Branch: TypeAlias = "list[str | Choice]"
"""Texts and choices, in reading order."""
Choice: TypeAlias = "tuple[Branch, ...]"

MAX_NESTING = 30


def readings(branch: Branch, limit: int) -> list[str] | None:
    """Every way to read a branch, in the order written, or None if there are more than `limit`.

    >>> readings([(["ཀ"], ["ཁ"]), "་", (["ག"], ["ང"])], 4)
    ['ཀ་ག', 'ཀ་ང', 'ཁ་ག', 'ཁ་ང']
    """
    found = [""]
    for item in branch:
        if isinstance(item, str):
            if item:
                found = [start + item for start in found]
            continue
        ends = []
        for option in item:
            if len(option) == 1 and isinstance(option[0], str):
                ends.append(option[0])
            elif inner := readings(option, limit):
                ends += inner
            else:
                return None
        if len(found) * len(ends) > limit:
            return None
        found = [start + end for start in found for end in ends]
    return found


def first_reading(branch: Branch) -> str:
    return "".join(item if isinstance(item, str) else first_reading(item[0]) for item in branch)


def refuse(problem: str, text: str, index: int) -> NoReturn:
    """Raise for the mark at `index`. The caller adds the row."""
    start = text.rfind("\n", 0, index) + 1
    line = f"its line {text.count(chr(10), 0, index) + 1}, " if "\n" in text.rstrip() else ""
    near = text[max(start, index - 15) : index + 15].partition("\n")[0]
    raise InputError(
        f"{text[index]!r} {problem}, at {line}character {index - start + 1} (in {near!r})"
    )


def nest(text: str, parts: list[str], closers: dict[str, str], separator: str) -> Branch:
    """Build the tree from `text`, given as `parts`: a text, a mark, a text and so on."""
    branch: Branch = [parts[0]]
    opened: list[tuple[int, Branch, list[Branch]]] = []
    for k in range(1, len(parts), 2):
        mark, after = parts[k], parts[k + 1]
        if mark in closers:
            if len(opened) == MAX_NESTING:
                refuse(f"nests more than {MAX_NESTING} deep", text, len("".join(parts[:k])))
            opened.append((k, branch, []))
            branch = [after]
        elif mark == separator and opened:
            opened[-1][2].append(branch)
            branch = [after]
        elif opened and mark == closers[parts[opened[-1][0]]]:
            _, outer, earlier = opened.pop()
            outer += ((*earlier, branch), after)
            branch = outer
        elif mark in closers.values():
            refuse("closes nothing", text, len("".join(parts[:k])))
        else:
            branch.append(mark + after)
    if opened:
        refuse("is never closed", text, len("".join(parts[: opened[-1][0]])))
    return branch
