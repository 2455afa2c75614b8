"""Gets the results of single tests out of one run of a check."""

import asyncio
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.repos.commands import LOG_BYTES, private_values
from quarterdeck.repos.git import git
from quarterdeck.repos.layout import git_folder
from quarterdeck.runners.definition import read_definition
from quarterdeck.runners.formats.cargo import read_cargo
from quarterdeck.runners.formats.go import read_go
from quarterdeck.runners.formats.hooked import read_hooked
from quarterdeck.runners.formats.jest import read_jest
from quarterdeck.runners.formats.junit import read_junit
from quarterdeck.runners.formats.run import Checkout, Run
from quarterdeck.runners.gathering import gather
from quarterdeck.runners.hooks import install_hooks
from quarterdeck.runners.results import Report, Unreadable
from quarterdeck.runners.tools import all_tools
from quarterdeck.runners.trees import Tree
from quarterdeck.text.escapes import without_escapes

REPORT_BYTES = 64 * MB  # all the reports of one run together
_WRAPPER_ENDED = "quarterdeck: ended with"


class Recording:
    """Call `prepare`, run the check with the variables that it returns, then call `collect`.

    `top` is a checkout of ours, and `folder` where in it the check starts. `scratch` lies outside it, and is emptied.
    Keep to one `scratch` for each checkout: build tools' caches depend on the variables that name it.
    """

    def __init__(
        self, command: str, top: Path, scratch: Path, *, folder: str = "", test_report: str | None = None
    ) -> None:
        self._command = command
        self._checkout = Checkout(top, (), folder)
        self._scratch = scratch
        self._test_report = test_report
        self._before: dict[Path, tuple[int, ...]] = {}
        self._bytes_left = REPORT_BYTES
        self._is_prepared = False

    async def prepare(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """`inherited` is the environment that the check would have had. On a full disk, nothing is added to it."""
        old = self._checkout
        tree = await Tree.of(old.path, "HEAD")
        self._checkout = Checkout(old.path, tree.paths, old.folder)
        self._is_prepared = False
        env = {}
        with suppress(OSError):
            if self._test_report:
                self._before = await asyncio.to_thread(self._named_reports)
            else:
                definition = await read_definition(tree, self._command, old.folder)
                env = await asyncio.to_thread(self._hook, definition.text, await self._build_reports(), inherited)
            self._is_prepared = True
        return env

    async def collect(self, log: Path | None = None) -> Report:
        """Never raises. `log` is what the check printed, which is read if Go or Cargo got past our wrapper."""
        self._bytes_left = REPORT_BYTES
        top = self._checkout.path
        try:
            if not self._is_prepared:
                raise Unreadable("no_report")
            private = await asyncio.to_thread(private_values, top, await git_folder(top))
            if self._test_report:
                runs = self._read_named((await git(top, "ls-files", "-z", "--modified")).items)
            else:
                runs = self._read_found(await self._build_reports(), log)
            masked = [value.decode(errors="replace") for value in private]
            return await asyncio.to_thread(gather, runs, self._checkout, masked)
        except Unreadable as error:
            return Report(unknown=error.why)
        except (OSError, KnownError):
            return Report(unknown="missing")

    def _hook(self, scripts: str, old_reports: Mapping[str, str], inherited: Mapping[str, str]) -> dict[str, str]:
        for path in old_reports:  # which also tells Gradle that its tests are not up to date
            (self._checkout.path / path).unlink()
        if self._scratch.is_symlink():
            self._scratch.unlink()
        elif self._scratch.exists():
            shutil.rmtree(self._scratch)
        return install_hooks(self._scratch, self._checkout, scripts, inherited)

    async def _build_reports(self) -> dict[str, str]:
        """The reports that build tools write unasked, each with its tool. One that was committed does not count."""
        found: dict[str, str] = {}
        for tool in all_tools():
            if tool.reports and any(self._checkout.named(name) for name in tool.built_by):
                patterns = [f":(glob)**/{pattern}" for pattern in tool.reports]
                listing = await git(self._checkout.path, "ls-files", "-z", "--others", "--", *patterns)
                found |= {path: tool.name for path in listing.items if path.endswith(".xml")}
        return found

    def _read_found(self, build_reports: Mapping[str, str], log: Path | None) -> Iterator[Run]:
        checkout = self._checkout
        reports = self._scratch / "reports"
        if self._scratch.is_symlink() or reports.is_symlink():  # the check's doing
            raise Unreadable("malformed")
        written = sorted(reports.iterdir())
        for path in written:
            data = self._read(path)
            if path.suffix == ".jsonl":
                yield read_hooked(data, checkout)
            elif path.suffix == ".jest":
                yield read_jest(data, checkout)
            elif path.suffix == ".xml":
                yield read_junit(data, checkout, "pytest")
            elif path.suffix in (".go", ".cargo"):
                text = _as_text(data)
                if _WRAPPER_ENDED not in text[-100:]:
                    raise Unreadable("cut_short")
                yield read_go(text, checkout) if path.suffix == ".go" else read_cargo(text, checkout)
        for name, tool in build_reports.items():
            yield read_junit(self._read(checkout.path / name), checkout, tool, near=name)
        if log and not written and log.is_file() and log.stat().st_size < LOG_BYTES // 2:  # else its start is gone
            text = _as_text(log.read_bytes())
            if checkout.named("go.mod") and "=== RUN " in text:
                yield read_go(text, checkout)
            if checkout.named("Cargo.toml") and "\ntest result: " in text:
                yield read_cargo(text, checkout)

    def _named_reports(self) -> dict[Path, tuple[int, ...]]:
        """Each file of `test_report`, with what shows whether it is written again."""
        assert self._test_report
        start = self._checkout.path / self._checkout.folder
        named = start / self._test_report
        try:
            if named.is_dir():
                paths = list(named.glob("**/*.xml"))
            else:
                paths = [named] if named.exists() else list(start.glob(self._test_report))
        except (ValueError, NotImplementedError):  # not a pattern
            return {}
        top = self._checkout.path.resolve()
        states = {path: path.lstat() for path in sorted(paths) if Path(os.path.realpath(path)).is_relative_to(top)}
        return {path: (state.st_ino, state.st_mtime_ns, state.st_ctime_ns) for path, state in states.items()}

    def _read_named(self, modified: list[str]) -> Iterator[Run]:
        found = self._named_reports()
        names = {path: self._checkout.relative(str(path)) for path in found if found[path] != self._before.get(path)}
        fresh = [path for path, name in names.items() if name not in self._checkout.files or name in modified]
        if not fresh:
            raise Unreadable("stale" if found else "missing")
        for path in fresh:
            yield read_junit(self._read(path), self._checkout, near=names[path])

    def _read(self, path: Path) -> bytes:
        state = path.lstat()
        if not stat.S_ISREG(state.st_mode):  # a link could lead to an old report, and a pipe would never end
            raise Unreadable("malformed")
        self._bytes_left -= state.st_size
        if self._bytes_left < 0:
            raise Unreadable("too_large")
        return path.read_bytes()


def _as_text(data: bytes) -> str:
    return without_escapes(data.decode(errors="replace")).replace("\r\n", "\n")
