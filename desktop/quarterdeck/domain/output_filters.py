"""Pipes that only trim what a command prints: into a `head`, `tail` or `grep` that names no file."""

import re
import shlex

# Outside quotes nothing may expand: `grep *` would name files. Inside them, nothing that a shell still reads.
_WORD = r"""(?:[\w+=:,./-]+|'[\w @+=:,./*?\[\]|^$()\\-]*'|"[\w @+=:,./*?\[\]|^()-]*")"""
_FILTER = re.compile(rf"\| *+((?:head|tail|grep)(?: ++{_WORD})*+) *\Z")
_MERGED_ERRORS = " 2>&1"
_MOST_FILTERS = 5
_COUNT = re.compile(r"[+-]?[0-9]+")
_LINES_OPTION = re.compile(r"-[0-9]+|-[nc]\+?[0-9]+|--(?:lines|bytes)=[+-]?[0-9]+")
_GREP_OPTION = re.compile(
    r"-[EFGPachinoqsvwx]+|-[ABCm][0-9]+|--(?:max-count|(?:after-|before-)?context)=[0-9]+|--colou?r=(?:never|auto)"
    r"|--(?:ignore-case|invert-match|count|line-number|only-matching|extended-regexp|fixed-strings|line-buffered)"
)


def without_filters(command: str) -> list[str]:
    """The command, then what is left as each filter comes off its end. The shortest is last."""
    forms = [command]
    for _ in range(_MOST_FILTERS):
        found = _FILTER.search(forms[-1])
        if found is None or not _reads_only_its_input(shlex.split(found[1])):
            break
        source = forms[-1][: found.start()].rstrip(" ")
        if source.endswith(("|", "\\")):  # `||` and `\|` are no pipes
            break
        forms.append(source)
    if len(forms) > 1 and forms[-1].endswith(_MERGED_ERRORS):
        forms.append(forms[-1].removesuffix(_MERGED_ERRORS).rstrip(" "))
    return forms


def _reads_only_its_input(words: list[str]) -> bool:
    program, *arguments = words
    is_grep = program == "grep"
    option = _GREP_OPTION if is_grep else _LINES_OPTION
    counting = ("-A", "-B", "-C", "-m") if is_grep else ("-n", "-c")
    operands = 0
    has_pattern = False
    remaining = iter(arguments)
    for word in remaining:
        if word in counting:
            if not _COUNT.fullmatch(next(remaining, "")):
                return False
        elif is_grep and word == "-e":
            has_pattern = True
            if next(remaining, None) is None:
                return False
        elif not word.startswith("-"):
            operands += 1
        elif not option.fullmatch(word):
            return False
    # grep's first operand is its pattern, unless `-e` gave one. Any other is a file.
    return operands == (1 if is_grep and not has_pattern else 0)
