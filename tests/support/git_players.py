"""A worker and a person who use git at random. Each line that they write is a mark that is never written again."""

import itertools
import os
import re

from tests.support.repositories import run_git, write_files

_MARK = re.compile(r"\b(?:worker|person)-\d+\b")
SHARED = "shared.txt"  # the worker adds to its top and the person to its end, so they never conflict
FILES = {
    ".gitignore": "*.local\n",
    SHARED: "".join(f"line {number}\n" for number in range(12)),
    **{f"old/{name}.txt": f"{name}\n" for name in ("one", "two", "three")},
}


def marks_in(text):
    return set(_MARK.findall(text))


def marks_in_history(repository, *revisions):
    """In every file of every commit, so a line that a later commit removed counts too."""
    return marks_in(run_git(repository, "log", "--format=", "--patch", "--root", "-m", *revisions, "--"))


def marks_in_folder(folder):
    found = set()
    for path in folder.rglob("*"):
        if path.is_symlink():
            found |= marks_in(os.readlink(path))
        elif path.is_file() and ".git" not in path.relative_to(folder).parts:
            found |= marks_in(path.read_text(errors="replace"))
    return found


def stashes(repository):
    return run_git(repository, "stash", "list", "--format=%H").split()


class Player:
    """Its `MOVES` name its methods. `story` says what was played, for the report of a failure."""

    NAME = ""
    MOVES = ()

    def __init__(self, random, story, folder=None):
        self.random = random
        self.story = story
        self.folder = folder
        self._numbers = itertools.count(1)

    def play(self, *moves):
        for move in moves:
            self.story.append(f"{self.NAME}: {move}")
            getattr(self, move)()

    def play_some(self, fewest, most):
        self.play(*self.random.choices(self.MOVES, k=self.random.randint(fewest, most)))

    def mark(self):
        return f"{self.NAME}-{next(self._numbers)}"

    def write(self, pattern):
        mark = self.mark()
        name = pattern.format(mark.replace("-", "_"))
        write_files(self.folder, {name: f"{mark}\n"})
        return name

    def git(self, *arguments, check=True):
        return run_git(self.folder, *arguments, check=check)


class Worker(Player):
    NAME = "worker"
    MOVES = (
        *("add", "edit", "commit", "commit", "delete", "retract", "amend", "switch", "switch_back", "detach"),
        *("stash", "reset", "ignore", "link", "nest", "take_in_base"),
    )

    def begin(self, folder):
        self.folder = folder
        self._branch = self.git("branch", "--show-current")
        self._first = self.git("rev-parse", "HEAD")

    def holdings(self):
        """All that it has not itself thrown away."""
        history = marks_in_history(self.folder, "HEAD", "--branches", *stashes(self.folder))
        return {mark for mark in history | marks_in_folder(self.folder) if mark.startswith(self.NAME)}

    def _has_own_commit(self):
        return self.git("log", "-1", "--format=%s") == "Work" and self.git("rev-parse", "HEAD") != self._first

    def _stage(self):
        self.git("add", "--all", "--ignore-errors", check=False)

    def add(self):
        self.write("src/{}.py")

    def edit(self):
        shared = self.folder / SHARED
        shared.write_text(f"{self.mark()}\n{shared.read_text()}")

    def delete(self):
        for path in sorted(self.folder.glob("old/*"))[:1]:
            path.unlink()

    def commit(self):
        self.add()
        self._stage()
        self.git("commit", "-m", "Work")

    def retract(self):
        """Commits a file and then deletes it, as it would a key."""
        name = self.write("{}.txt")
        self._stage()
        self.git("commit", "-m", "Work")
        (self.folder / name).unlink()

    def amend(self):
        """Perhaps a commit that is not its own."""
        self.add()
        self._stage()
        self.git("commit", "--amend", "--no-edit")

    def switch(self):
        self.git("switch", "--create", self.mark().replace("-", "_"))

    def switch_back(self):
        self.git("switch", self._branch, check=False)

    def detach(self):
        self.git("switch", "--detach")

    def stash(self):
        self.edit()
        self.git("stash")

    def reset(self):
        mode = self.random.choice(("--soft", "--mixed", "--hard"))
        self.story[-1] += f" {mode}"
        self.git("reset", mode, "HEAD~" if self._has_own_commit() else "HEAD")

    def ignore(self):
        name = self.write(self.random.choice(("{}.local", "lib/{}.py")))
        with (self.folder / ".gitignore").open("a") as rules:
            rules.write(f"/{name}\n")

    def link(self):
        mark = self.mark()
        (self.folder / f"link_{mark.replace('-', '_')}").symlink_to(self.random.choice(("../", "")) + mark)

    def nest(self):
        inner = (self.folder / self.write("vendor/{}/code.py")).parent
        run_git(inner, "init", "--template=")
        run_git(inner, "add", "--all")
        run_git(inner, "commit", "-m", "Vendored")

    def take_in_base(self):
        verb = self.random.choice(("merge", "rebase"))
        self.story[-1] += f" by {verb}"
        self.git(verb, "main", check=False)
        self.git(verb, "--abort", check=False)  # if it stopped half way


class Person(Player):
    NAME = "person"
    MOVES = ("commit", "edit", "amend", "reword", "drop", "draft", "stash")

    def holdings(self):
        history = marks_in_history(self.folder, "main", *stashes(self.folder))
        return {mark for mark in history | marks_in_folder(self.folder) if mark.startswith(self.NAME)}

    def _has_own_commit(self):
        return self.git("log", "-1", "--format=%s").startswith("Mine")

    def commit(self):
        self.git("add", self.write("notes/{}.md"))
        self.git("commit", "-m", "Mine")

    def edit(self):
        with (self.folder / SHARED).open("a") as shared:
            shared.write(f"{self.mark()}\n")
        self.git("commit", "-m", "Mine", SHARED)

    def amend(self):
        self.drop()
        self.commit()

    def reword(self):
        if self._has_own_commit():
            self.git("commit", "--amend", "-m", f"Mine, {self.random.random()}")

    def drop(self):
        if self._has_own_commit():
            self.git("reset", "--keep", "HEAD~")

    def draft(self):
        self.write("drafts/{}.md")

    def stash(self):
        name = self.write("{}.md")
        self.git("add", name)
        self.git("stash", "push", "--", name)
