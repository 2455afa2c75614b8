"""Follows a check command through the scripts and targets that it names, without running any."""

import configparser
import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from quarterdeck.runners import makefiles
from quarterdeck.runners.layout import role_of
from quarterdeck.runners.sections import as_text, is_shell_script, read_data, read_ini, values_at, whole
from quarterdeck.runners.trees import Tree, within

_COMMANDS_AT_MOST = 2000
_ARGUMENTS_AT_MOST = 1000
_INTERPRETER = re.compile(r"(ba|z|da)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|pwsh|run|exec|env|time")
_LOADS_FILE = {"--config", "--config-file", "--rcfile", "--require", "--import", "--loader", "--env-file"}
_LOADS_FILE |= {"--test-reporter", "--test-global-setup", "--init-script", "--settings", "-exec"}
_SHORT_LOADS_FILE = re.compile(r"-c (.*\.(ini|toml|cfg|json|ya?ml)|.*config.*)|-r .*\.[cm]?[jt]s")  # not `cc -c a.c`
_TAKES_INPUTS = {"--test", "--check", "-c", "-n"}  # after these, an interpreter's arguments are not its script
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{", "nice", "xvfb-run", "command"}
_PLACE = re.compile(r"^\$(\{[^}]*\}|\w+|\(.*\))/|^\{tox_?(inidir|root)\}/")  # such as "$root/"
_TOX_IGNORED = {"deps", "description", "requires", "minversion", "min_version", "labels", "dependency_groups"}


class Scripts:
    """What a command reaches, in one commit."""

    def __init__(self, tree: Tree) -> None:
        self.parts: dict[tuple[str, str], str] = {}  # by file and name
        self.words: set[str] = set()  # of all the commands
        self.folders: set[str] = set()  # in which they run
        self._tree = tree
        self._seen: set[tuple[str, ...]] = set()

    async def follow(self, script: str, folder: str) -> None:
        for words in _commands_in(script):
            if words[0] in ("cd", "pushd") and len(words) > 1:
                target = within(folder, words[1])
                if not target or any(path.startswith(f"{target}/") for path in self._tree.paths):
                    folder = target
            elif (folder, *words) not in self._seen and len(self._seen) < _COMMANDS_AT_MOST:
                self._seen.add((folder, *words))
                self.folders.add(folder)
                await self._follow_command(words, folder)

    async def add_file(self, path: str, folder: str) -> None:
        if path not in self._tree.paths or (path, "") in self.parts:
            return
        text = await self._tree.text(path)
        self.parts[path, ""] = self._tree.paths[path] if text is None else whole(path, text)
        if text and is_shell_script(path, text):
            await self.follow(text, folder)
        elif text and not path.endswith((".ini", ".toml", ".json", ".cfg")):  # it may start any program that it names
            self.words.update(re.findall(r"(?<=[\"' ])[\w-]+(?=[\"' .\n])", text))

    async def _follow_command(self, words: list[str], folder: str) -> None:
        is_program = True
        interpreted = False
        for index, word in enumerate(words):
            name = posixpath.basename(word).removesuffix(".cmd").removesuffix(".exe")
            rest = words[index + 1 : index + _ARGUMENTS_AT_MOST]
            previous = words[index - 1] if index else ""
            option, _, value = word.partition("=")
            self.words.update((name, option))
            if word in ("echo", "printf") and is_program:
                return
            if re.fullmatch(r"-\w*c", previous) and " " in word:  # as after `bash -c`
                await self.follow(word, folder)
            elif option in _LOADS_FILE or previous in _LOADS_FILE or _SHORT_LOADS_FILE.fullmatch(f"{previous} {word}"):
                await self.add_file(self._file(value or word, folder), folder)
            elif previous == "-m" and interpreted:
                await self.add_file(within(folder, word.replace(".", "/") + ".py"), folder)
                interpreted = False
            elif (is_program and "/" in word and not value) or (interpreted and not word.startswith("-")):
                path = self._file(word, folder)
                if role_of(path) != "test" or path.endswith(".sh"):
                    await self.add_file(path, folder)
                interpreted = False
            if name in ("make", "gmake"):
                await self._follow_make(rest, folder)
            elif name in ("npm", "pnpm", "yarn", "bun", "turbo", "lerna", "run-s", "run-p", "npm-run-all", "--run"):
                await self._follow_package(name, rest, folder)
            elif name == "tox":
                await self._follow_tox(rest, folder)
            interpreted = (interpreted and word not in _TAKES_INPUTS) or bool(_INTERPRETER.fullmatch(name))
            interpreted &= word != "." or is_program
            is_program &= bool(value) or word in _KEYWORDS

    def _file(self, word: str, folder: str) -> str:
        """A path that begins with a variable is tried from the top, and beside the scripts met so far."""
        path = _PLACE.sub("", word)
        starts = [folder] if path == word else [folder, "", *(posixpath.dirname(file) for file, _ in self.parts)]
        tried = [within(start, path) + ending for start in starts for ending in ("", ".js", ".cjs", ".ts")]
        return next((each for each in tried if each in self._tree.paths), "")

    async def _follow_make(self, words: list[str], folder: str) -> None:
        folder = within(folder, _option(words, "-C", "--directory") or "")
        named = _option(words, "-f", "--file", "--makefile")
        found = [within(folder, name) for name in ([named] if named else makefiles.NAMES)]
        unread = [path for path in found if path in self._tree.paths][:1]
        makefile = makefiles.Makefile()
        for path in unread:
            included = [within(folder, name) for name in makefile.read(path, await self._tree.text(path) or "")]
            patterns = [pattern for pattern in included if pattern not in unread]
            unread += [each for each in self._matching(patterns) if each not in unread]
        goals = [word for word in _arguments(words, "-C", "-f") if "=" not in word and not word.isdecimal()]
        targets = makefile.needed_for(goals)
        for name in makefile.variables_for(targets):
            self.parts[makefile.paths[name], name] = "\n".join(makefile.variables[name])
        for target in targets:
            self.parts[makefile.paths[target], target] = "\n".join(makefile.rules[target])
            path = within(folder, target)
            exists = any(each == path or each.startswith(f"{path}/") for each in self._tree.paths)
            if exists and target not in makefile.prerequisites[".PHONY"]:
                self.parts[makefile.paths[target], target] += f"\n# up to date, since {path} exists"
            for command in makefile.recipes[target]:
                await self.follow(makefile.expand(command).lstrip("@+-"), folder)

    async def _follow_package(self, program: str, words: list[str], folder: str) -> None:
        words = words[: words.index("--")] if "--" in words else words
        folder = within(folder, _option(words, "--prefix", "-C", "--dir", "--cwd") or "")
        while folder and within(folder, "package.json") not in self._tree.paths:
            folder = posixpath.dirname(folder)
        names = ["test" if name in ("t", "tst") else name for name in _arguments(words)]
        flags = {word.partition("=")[0] for word in words}
        spreads = {
            "--workspaces",
            "-ws",
            "--workspace",
            "-w",
            "-r",
            "--recursive",
            "--filter",
            "workspaces",
            "workspace",
        }
        manifests = [within(folder, "package.json")]
        if flags & spreads or program in ("turbo", "lerna"):
            manifests += self._matching([within(folder, "*/package.json")])
        for path in manifests:
            scripts = await self._table(path, "scripts")
            wanted = [f"{prefix}{name}" for name in names for prefix in ("", "pre", "post")]
            for name, script in scripts.items():
                if any(fnmatchcase(name, pattern) for pattern in wanted):
                    self.parts[path, f"scripts.{name}"] = str(script)
                    await self.follow(str(script), posixpath.dirname(path))

    async def _follow_tox(self, words: list[str], folder: str) -> None:
        chosen = _option(words, "-e")
        for path, name, table in await self._tox_tables(folder):
            factors = set(re.split(r"[-,{}\s]+", name.partition(":")[2])) - {""}
            listed = chosen or "\n".join(text for (_, part), text in self.parts.items() if part.endswith("tox"))
            if factors and factors.isdisjoint(re.split(r"\W+", listed)) and name.partition(":")[2] not in listed:
                continue
            ignored = _TOX_IGNORED | ({"envlist", "env_list"} if chosen else set())
            kept = {key: value for key, value in table.items() if key not in ignored}
            self.parts[path, name] = as_text(kept)
            for commands in (value for key, value in kept.items() if key.startswith("commands")):
                if isinstance(commands, list):
                    commands = "\n".join(" ".join(map(str, each)) for each in commands if isinstance(each, list))
                await self.follow(re.sub(r"\{env_?python\}", "python", str(commands)), folder)

    async def _tox_tables(self, folder: str) -> list[tuple[str, str, dict[str, Any]]]:
        """With its core table first, and each environment's named as in `tox.ini`."""
        tables: list[tuple[str, str, dict[str, Any]]] = []
        for file in ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"):
            path = within(folder, file)
            ini = await self._tree.text(path) or ""
            if file.endswith(".toml"):
                core = await self._table(path, *(("tool", "tox") if file == "pyproject.toml" else ()))
                ini = str(core.pop("legacy_tox_ini", ""))
                named = {f"testenv:{name}": table for name, table in _as_table(core.pop("env", None)).items()}
                named = {"testenv": core.pop("env_run_base", None), "tox": core, **named}
                tables += [(path, name, table) for name, table in named.items() if table and isinstance(table, dict)]
            with suppress(configparser.Error):
                sections = read_ini(ini)
                tables += [(path, name, sections[name]) for name in sections if name.startswith(("tox", "testenv"))]
        return sorted(tables, key=lambda table: not table[1].endswith("tox"))

    async def _table(self, path: str, *keys: str) -> dict[str, Any]:
        try:
            found = values_at(read_data(path, await self._tree.text(path) or ""), keys)
        except (ValueError, RecursionError):
            return {}
        return _as_table(found[0]) if found else {}

    def _matching(self, patterns: list[str]) -> list[str]:
        return [path for pattern in patterns for path in self._tree.paths if fnmatchcase(path, pattern)]


def _commands_in(script: str) -> Iterator[list[str]]:
    """Each simple command's words. This is no shell: it only has to find the names of programs and files."""
    for line in script.replace("\\\n", " ").split("\n"):
        lexer = shlex.shlex(re.sub(r"\$\(dirname [^)]*\)", "$HERE", line), posix=True, punctuation_chars=";&|()")
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError:  # a quotation that goes on in the next line
            words = line.split()
        command: list[str] = []
        for word in [*words, ";"]:
            if word.strip(";&|()"):
                command.append(word)
            elif command:
                yield command
                command = []


def _option(words: list[str], *names: str) -> str | None:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, _, value = word.partition("=")
        if name in names:
            return value or following
    return None


def _arguments(words: list[str], *options_with_value: str) -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [word for previous, word in pairs if not word.startswith("-") and previous not in options_with_value]


def _as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
