"""Which paths a command line may write to. This only names suspects: the files themselves show what happened."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

_OPERATORS = "();<>|&\n"
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_WRAPPERS = frozenset({"sudo", "env", "command", "time", "nohup", "exec", "xargs", "then", "do", "else", "if", "{"})
_READERS = frozenset({
    "cat", "head", "tail", "less", "ls", "tree", "grep", "rg", "wc", "diff", "cmp", "stat", "file", "du", "echo", "nl",
    "printf", "test", "[", "pwd", "which", "realpath", "readlink", "jq", "cut", "uniq", "true", "export", "source", ".",
})  # fmt: skip
_READERS_UNLESS = {"sed": r"-\w*i.*|--in-place.*", "find": "-delete|-exec.*", "sort": "-o", "awk": "-i"}
_GIT_READERS = frozenset({
    "status", "log", "diff", "show", "grep", "blame", "ls-files", "ls-tree", "rev-parse", "branch", "remote",
    "worktree",
})  # fmt: skip
_COPIERS = frozenset({"cp", "ln", "install", "rsync"})
_REMOVERS = frozenset({"rm", "rmdir", "unlink", "mv"})
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_HERE_DOCUMENT = re.compile(r"(<<-? *['\"]?(\w+)['\"]?[^\n]*)\n(.*?)\n\s*\2$", re.DOTALL | re.MULTILINE)
_PATH_IN_TEXT = re.compile(r"(?<![\w/.:])(?:~|\.\.)?/[^\s'\"`,;:()<>|]+")


@dataclass
class Writes:
    """Absolute paths."""

    files: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # where a program ran that may write anything
    commits: bool = False


def writes_of(command: str, folder: str, home: str) -> Writes:
    reader = _Reader(folder, home)
    reader.read(command)
    return reader.writes


def _simple_commands(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line.replace("\\\n", " "), posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        tokens = list(lexer)
    except ValueError:  # an open quotation
        tokens = line.split()
    words: list[str] = []
    for token in tokens:
        if token and not token.strip("();|&\n"):
            yield words
            words = []
        else:
            words.append(token)
    yield words


class _Reader:
    """Follows `cd` and plain variables from one command of a line to the next."""

    def __init__(self, folder: str, home: str) -> None:
        self.writes = Writes()
        self._folder = folder
        self._variables = {"HOME": home}
        self._scripts: list[str] = []

    def read(self, line: str) -> None:
        self._scripts += [match[3] for match in _HERE_DOCUMENT.finditer(line)]
        for words in _simple_commands(_HERE_DOCUMENT.sub(r"\1", line)):
            arguments = self._without_redirections(words)
            while arguments and (arguments[0] in _WRAPPERS or _ASSIGNMENT.fullmatch(arguments[0])):
                if assignment := _ASSIGNMENT.fullmatch(arguments.pop(0)):
                    self._variables[assignment[1]] = self._expanded(assignment[2])
            if arguments:
                self._run(os.path.basename(arguments[0]), arguments[1:])

    def _expanded(self, word: str) -> str:
        word = re.sub(r"^~(?=/|$)", "$HOME", word)
        return _VARIABLE.sub(lambda match: self._variables.get(match[1], match[0]), word)

    def _path(self, word: str) -> str:
        return os.path.join(self._folder, self._expanded(word))

    def _without_redirections(self, words: list[str]) -> list[str]:
        arguments: list[str] = []
        remaining = iter(words)
        for word in remaining:
            if word and not word.strip(_OPERATORS):
                target = next(remaining, "")
                if arguments[-1:] in (["1"], ["2"]):
                    arguments.pop()
                if ">" in word and not word.endswith("&"):
                    self.writes.files.append(self._path(target))
            else:
                arguments.append(word)
        return arguments

    def _run(self, program: str, arguments: list[str]) -> None:
        operands = [self._path(word) for word in arguments if not word.startswith("-")]
        if program in ("cd", "pushd"):
            self._folder = operands[0] if operands else self._variables["HOME"]
        elif program in _SHELLS and len(arguments) > 1 and re.fullmatch(r"-\w*c", arguments[0]):
            self.read(arguments[1])
        elif program == "git":
            self._git(arguments)
        elif program in _COPIERS or program in _REMOVERS:
            self._copy_or_remove(program, operands)
        elif not _only_reads(program, arguments):
            texts = [*map(self._expanded, arguments), *([] if program == "tee" else self._scripts)]
            self.writes.files += operands
            self.writes.files += [self._path(path) for text in texts for path in _PATH_IN_TEXT.findall(text)]
            self.writes.folders.append(self._folder)

    def _copy_or_remove(self, program: str, operands: list[str]) -> None:
        if operands and (program in _COPIERS or program == "mv"):
            *operands, target = operands
            self.writes.files += [target, *(os.path.join(target, os.path.basename(each)) for each in operands)]
        if program in _REMOVERS:
            self.writes.removed += operands

    def _git(self, arguments: list[str]) -> None:
        folder = self._folder
        while len(arguments) > 1 and arguments[0].startswith("-"):
            if arguments[0] == "-C":
                folder = self._path(arguments[1])
            arguments = arguments[2:] if arguments[0] in ("-C", "-c") else arguments[1:]
        if arguments[:1] == ["config"]:
            if "--global" in arguments:
                self.writes.files += [self._path("~/.gitconfig"), self._path("~/.config/git/config")]
        elif arguments and arguments[0] not in _GIT_READERS:
            self.writes.folders.append(folder)
            self.writes.commits |= arguments[0] == "commit"


def _only_reads(program: str, arguments: list[str]) -> bool:
    if program in _READERS_UNLESS:
        return not any(re.fullmatch(_READERS_UNLESS[program], word) for word in arguments)
    return program in _READERS
