"""The part of a Makefile that a target depends on."""

import re
from collections import defaultdict
from collections.abc import Iterable

NAMES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks

_ASSIGNMENT = re.compile(r"((?:(?:export|override)\s+)*)([\w.-]+)\s*([:+?!]*=)\s*(.*)")
_RULE = re.compile(r"([^:=]+?)\s*::?\s*([^;]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$[({](?:call\s+)?([\w.-]+)")
_SIMPLE_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_MOST_CONDITIONS = 20  # of those around a line, the innermost
_ALWAYS_VARIABLES = ("SHELL", ".SHELLFLAGS", "MAKEFLAGS", "GNUMAKEFLAGS", "PATH", ".RECIPEPREFIX")
_ALWAYS_TARGETS = (".IGNORE", ".ONESHELL", ".DEFAULT", ".EXPORT_ALL_VARIABLES", ".POSIX")


class Makefile:
    """Read without running anything, so both branches of a condition count, each with its condition."""

    def __init__(self) -> None:
        self.rules: defaultdict[str, list[str]] = defaultdict(list)  # by target: its lines
        self.variables: defaultdict[str, list[str]] = defaultdict(list)
        self.paths: dict[str, str] = {}  # by target or variable: the file that last spoke of it
        self.prerequisites: defaultdict[str, list[str]] = defaultdict(list)
        self.recipes: defaultdict[str, list[str]] = defaultdict(list)
        self._values = {"MAKE": "make", "CURDIR": "."}
        self._exported: set[str] = set()

    def read(self, path: str, text: str) -> list[str]:
        """Returns the files that it includes."""
        included = []
        targets: list[str] = []
        conditions: list[str] = []
        lines = iter(re.sub(r"\\\n\s*", " ", text).split("\n"))
        for line in lines:
            prefix = "".join(f"{condition}: " for condition in conditions[-_MOST_CONDITIONS:])
            if line.startswith("\t") and targets:
                self._add_command(targets, prefix, line.strip())
                continue
            line = " ".join(re.split(r"(?<!\\)#", line)[0].split())
            word, _, rest = line.partition(" ")
            if word in ("ifeq", "ifneq", "ifdef", "ifndef"):
                conditions.append(re.sub(r"^(ifn?def) (\S+)", r"\1 $(\2)", line))
            elif word == "else" and conditions:
                conditions[-1] += f" {line}"
            elif word == "endif":
                conditions = conditions[:-1]
            elif word in ("include", "-include", "sinclude"):
                included += self.expand(rest).split()
            elif word == "define" and rest:
                body = "\n".join(iter(lambda: next(lines, "endef").strip(), "endef"))
                self._assign(path, rest.split()[0], f"{prefix}{line}\n{body}", body)
            elif assignment := _ASSIGNMENT.fullmatch(line):
                keywords, name, operator, value = assignment.groups()
                earlier = self._values.get(name, "") if operator == "+=" else ""
                self._assign(path, name, prefix + line, f"{earlier} {value}".strip())
                self._exported.update([name] if "export" in keywords else [])
            elif word == "export":
                self._exported.update(rest.split() or ["*"])
            elif rule := _RULE.fullmatch(line):
                targets = self.expand(rule[1]).split()
                for target in targets:
                    self.paths[target] = path
                    self.rules[target].append(f"{prefix}{target}: {rule[2]}".strip())
                    self.prerequisites[target] += self.expand(rule[2]).split()
                self._add_command(targets, prefix, (rule[3] or "").strip())
        return included

    def expand(self, text: str) -> str:
        """Plain variables only."""
        for _ in range(5):
            if len(text) < 20_000:
                text = _SIMPLE_REFERENCE.sub(lambda found: self._values.get(found[1], found[0])[:2000], text)
        return text

    def needed_for(self, goals: Iterable[str]) -> list[str]:
        """The targets that making these goals may run."""
        default = self._values.get(".DEFAULT_GOAL") or next((name for name in self.rules if name[0] != "."), "")
        wanted = [*(list(goals) or [default]), *_ALWAYS_TARGETS]
        needed: list[str] = []
        while wanted:
            name = wanted.pop()
            patterns = [each for each in self.rules if "%" in each and _fits(each, name) and name[:1] != "."]
            for target in [name] if name in self.rules else patterns:
                if target not in needed:
                    needed.append(target)
                    wanted += self.prerequisites[target]
        return needed

    def variables_for(self, targets: Iterable[str]) -> list[str]:
        exports_all = "*" in self._exported or ".EXPORT_ALL_VARIABLES" in self.rules
        exported = self.variables if exports_all else self._exported
        wanted = [*_ALWAYS_VARIABLES, *(name for name in exported if not name.endswith("VERSION"))]
        wanted += [name for target in targets for name in _REFERENCE.findall("\n".join(self.rules[target]))]
        used: list[str] = []
        while wanted:
            name = wanted.pop()
            if name in self.variables and name not in used:
                used.append(name)
                wanted += _REFERENCE.findall("\n".join(self.variables[name]))
        return used

    def _assign(self, path: str, name: str, line: str, value: str) -> None:
        self.paths[name] = path
        self.variables[name].append(line)
        self._values[name] = value

    def _add_command(self, targets: list[str], prefix: str, command: str) -> None:
        command = command.lstrip("@")
        if command and not command.startswith("#"):
            for target in targets:
                self.rules[target].append(f"\t{prefix}{command}")
                self.recipes[target].append(command)


def _fits(pattern: str, name: str) -> bool:
    start, _, end = pattern.partition("%")
    return name.startswith(start) and name.endswith(end)
