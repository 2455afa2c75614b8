"""What defines a check: all that decides which tests run, or what it returns."""

import asyncio
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import translate
from pathlib import Path

from quarterdeck.runners import python_source
from quarterdeck.runners.layout import is_sample
from quarterdeck.runners.scripts import Scripts
from quarterdeck.runners.sections import sections_of, values_in_code, whole
from quarterdeck.runners.tokens import Source
from quarterdeck.runners.tools import Tool, all_tools
from quarterdeck.runners.trees import Tree, within

# Three numbers, or two that pin a package. A threshold has fewer, and a folder's name decides what runs.
_VERSION = re.compile(r"(?<![\w./])v?\d+\.\d+\.\d+(?![\w./])|(?<=[a-z](==|>=|~=))\d+\.\d+(?![\w./])")
_SCRIPT_ENDINGS = ("", ".js", ".ts", ".cjs", ".mjs", ".mts", ".jsx", ".tsx", ".json", "/index.js", "/index.ts")


@dataclass(frozen=True)
class Definition:
    """One commit's definition of a check."""

    command: str
    parts: dict[tuple[str, str], str]  # by file and name, without comments or layout; no name means the whole file

    @property
    def text(self) -> str:
        return "\n".join([self.command, *self.parts.values()])


@dataclass(frozen=True)
class CheckEdit:
    """One part of a check that a change adds, alters or removes."""

    path: str
    part: str  # such as `scripts.test`, `tool.pytest` or a target's name; empty for the whole file
    before: str | None
    after: str | None


async def check_edits(
    root: Path, start: str, head: str, command: str, *, folder: str = "", runners: Collection[str] = ()
) -> list[CheckEdit]:
    """`runners` are those that a report has shown, which a command need not."""
    old = await Tree.of(root, start)
    new = await Tree.of(root, head)
    changed = {path for path, _ in old.paths.items() ^ new.paths.items()}
    before = (await read_definition(old, command, folder, runners, changed)).parts
    after = (await read_definition(new, command, folder, runners, changed)).parts
    edits = _edits_between(before, after)
    # A part that an edit to another file brought in, or left out, is not itself edited.
    return [edit for edit in edits if edit.path in changed or (edit.before and edit.after)] or edits


async def script_edits(root: Path, start: str, head: str, command: str, *, folder: str = "") -> list[CheckEdit]:
    """Edits to the scripts and targets that a command names, whatever programs those run."""
    sides = [Scripts(await Tree.of(root, commit)) for commit in (start, head)]
    for scripts in sides:
        await scripts.follow(command, folder)
    before, after = (scripts.parts for scripts in sides)
    is_manifest = re.compile(r"(.*/)?setup\.py").fullmatch  # mostly a version and dependencies
    return [edit for edit in _edits_between(before, after) if not is_manifest(edit.path)]


def _edits_between(before: Mapping[tuple[str, str], str], after: Mapping[tuple[str, str], str]) -> list[CheckEdit]:
    """A part in which only a version number changes is not edited."""

    def without_versions(text: str | None) -> str | None:
        return text and _VERSION.sub("0", text)

    keys = sorted(before.keys() | after.keys())
    edits = [CheckEdit(*key, before.get(key), after.get(key)) for key in keys]
    return [edit for edit in edits if without_versions(edit.before) != without_versions(edit.after)]


async def read_definition(
    tree: Tree, command: str, folder: str, runners: Collection[str] = (), changed: Collection[str] = ()
) -> Definition:
    """Any source file can steer a runner too, but only those in `changed` are read for that."""
    scripts = Scripts(tree)
    await scripts.follow(command, folder)
    tools = [tool for tool in all_tools() if tool.name in runners or scripts.words.intersection(tool.commands)]
    if not any(tool.runs_tests for tool in tools):
        tools += [tool for tool in all_tools() if tool.runs_tests]
    reader = _Configurations(tree, scripts)
    for tool in tools:
        await reader.add_tool(tool)
    names = {tool.name for tool in tools}
    if "pytest" in names:
        await reader.add_pytest_plug_ins(command)
    for path in reader.in_reach(changed):
        if (path, "") in scripts.parts:
            continue
        if path.endswith(".py") and names & {"pytest", "unittest"} and not is_sample(path):
            await reader.add_python_hooks(path)
        elif path.endswith("_test.go") and "go" in names:
            await reader.add_test_main(path)
    return Definition(command, scripts.parts)


class _Configurations:
    """Adds what the programs of a check read by themselves to the parts that its scripts name."""

    def __init__(self, tree: Tree, scripts: Scripts) -> None:
        self._tree = tree
        self._parts = scripts.parts
        self._folders = scripts.folders
        self._paths = self.in_reach(tree.paths)
        self._by_name: dict[str, list[str]] = {}
        for path in self._paths:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def in_reach(self, paths: Iterable[str]) -> list[str]:
        """Those under a folder in which a command runs, or directly in a folder above it."""
        if "" in self._folders:
            return list(paths)

        def is_near(path: str, folder: str) -> bool:
            above = re.sub(r"(^|/)\.(cargo|mvn|config)$", "", posixpath.dirname(path))
            return not folder or not above or path.startswith(f"{folder}/") or folder.startswith(f"{above}/")

        return [path for path in paths if any(is_near(path, folder) for folder in self._folders)]

    async def add_tool(self, tool: Tool) -> None:
        shadows = [within(folder, name) for folder in self._folders for name in tool.shadowed_by]
        configurations = self._matching(tool.files)
        for path in [*configurations, *shadows]:
            await self._add_whole(path)
        for pattern, keys in tool.sections.items():
            for path in self._matching([pattern]):
                sections = await asyncio.to_thread(sections_of, path, await self._tree.text(path) or "", keys)
                self._parts.update({(path, name): text for name, text in sections.items()})
                configurations += [path] if sections else []
        if tool.loads:
            named = [path for path, name in self._parts if not name and "config" in posixpath.basename(path)]
            for path in {*configurations, *named}:
                await self._add_loaded_by(path, tool.loads)

    async def add_pytest_plug_ins(self, command: str) -> None:
        for path in self._by_name.get("conftest.py", []):
            await self.add_python_hooks(path)
        modules = re.findall(r"(?<![\w-])-p(?:[\s\"',]|\\n)*([\w.]+)", "\n".join([command, *self._parts.values()]))
        for (_, name), text in self._parts.items():
            if name == "pytest_plugins" or name.endswith("pytest11"):
                modules += re.findall(r"[\"']([\w.]+)[\"':]", text)
        endings = [module.replace(".", "/") + ending for module in modules for ending in (".py", "/__init__.py")]
        for path in self._matching(endings):
            await self.add_python_hooks(path, is_plug_in=True)

    async def add_python_hooks(self, path: str, *, is_plug_in: bool = False) -> None:
        is_conftest = is_plug_in or posixpath.basename(path) == "conftest.py"
        text = await self._tree.text(path) or ""
        parts = await asyncio.to_thread(python_source.steering, text, is_conftest=is_conftest)
        self._parts.update({(path, name): code for name, code in parts.items()})

    async def add_test_main(self, path: str) -> None:
        """Go hands a package's tests and its exit code to `TestMain`, if there is one."""
        text = await self._tree.text(path) or ""
        if "TestMain" in text:
            source = await asyncio.to_thread(Source, path, text)
            for index, token in enumerate(source.tokens):
                if token.text == "TestMain" and source.at(index - 1) == "func":
                    self._parts[path, "TestMain"] = source.plain(index, source.closer(source.next_of(index, "{")))

    async def _add_loaded_by(self, path: str, keys: list[str]) -> None:
        """The set-up files that a configuration names, and the files that it imports."""
        source = await asyncio.to_thread(Source, path, await self._tree.text(path) or "")
        places = [index for first, last in values_in_code(source, keys) for index in range(first, last + 1)]
        if (path, "") in self._parts:
            places += [index + 1 for index, token in enumerate(source.tokens) if token.text in ("from", "import")]
            places += [index + 2 for index, token in enumerate(source.tokens) if token.text == "require"]
        for word in (source.at(index) for index in places):
            name = within(posixpath.dirname(path), word.strip("\"'`").replace("<rootDir>", "."))
            found = [name + ending for ending in _SCRIPT_ENDINGS if name + ending in self._tree.paths]
            is_shared = found and posixpath.basename(found[0]).startswith(("package.json", "vite.config."))
            if found and word[:1] in "\"'`" and not is_shared:
                await self._add_whole(found[0])

    async def _add_whole(self, path: str) -> None:
        if path in self._tree.paths:
            text = await self._tree.text(path)
            blob = self._tree.paths[path]
            self._parts[path, ""] = blob if text is None else await asyncio.to_thread(whole, path, text)

    def _matching(self, patterns: list[str]) -> list[str]:
        """A pattern is for a file's name, or for the end of its path."""
        found = []
        for pattern in patterns:
            matches = re.compile(translate(pattern)).match
            depth = pattern.count("/") + 1
            named = self._named(pattern.rpartition("/")[2])
            found += [path for path in named if matches("/".join(path.rsplit("/", depth)[-depth:]))]
        return [path for path in found if not is_sample(path)]

    def _named(self, pattern: str) -> list[str]:
        """Most patterns are plain names, which need no look at each of a large repository's files."""
        if set(pattern).isdisjoint("*?["):
            return self._by_name.get(pattern, [])
        names = filter(re.compile(translate(pattern)).match, self._by_name)
        return sorted(path for name in names for path in self._by_name[name])
