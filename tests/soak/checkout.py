"""What the person does with git in their own checkout, and their record of it."""

from itertools import count

from tests.support.repositories import run_git, write_files


class Checkout:
    """A command may meet a lock of the engine's git, and then the person lets it be."""

    def __init__(self, repository):
        self.commits = []  # on the base
        self.replaced = []  # by an amendment
        self.committed = "committed.txt\n"
        self.branches = {}  # where the person left each of their own
        self.staged = {}
        self.in_folder = {}
        self._repository = repository
        self._numbers = count(1)

    def _git(self, *arguments):
        """Whether it worked."""
        try:
            run_git(self._repository, *arguments)
        except AssertionError:
            return False
        return True

    def edit(self):
        """Leaves a staged, an unstaged and an untracked edit."""
        number = next(self._numbers)
        staged = {"staged.txt": f"Staged {number}"}
        write_files(self._repository, staged)
        if self._git("add", "staged.txt"):
            self.staged = staged
        self.in_folder = dict.fromkeys(("staged.txt", "unstaged.txt", "untracked.txt"), f"Edit {number}")
        write_files(self._repository, self.in_folder)

    def commit(self):
        self._commit("-m", "Mine")

    def amend(self):
        """Git shows the editor the old message, so a task that has just landed is never amended."""
        if self._commit("--amend", editor="grep -q ^Mine"):
            self.replaced.append(self.commits.pop(-2))

    def _commit(self, *options, editor="true"):
        text = f"{next(self._numbers)}\n"
        if not self._is_on_base() and not self._git("switch", "--quiet", "main"):
            return False
        write_files(self._repository, {"committed.txt": text})
        if not self._git("-c", f"core.editor={editor}", "commit", "--quiet", *options, "committed.txt"):
            write_files(self._repository, {"committed.txt": self.committed})
            return False
        self.committed = text
        self.commits.append(run_git(self._repository, "log", "-1", "--format=%H", "--grep=^Mine"))
        return True

    def switch(self):
        """To a new branch, or back."""
        if not self._is_on_base():
            self._git("switch", "--quiet", "main")
            return
        name = f"side-{next(self._numbers)}"
        if self._git("switch", "--quiet", "--create", name):
            self.branches[name] = run_git(self._repository, "reflog", "--format=%H", name).split()[-1]

    def _is_on_base(self):
        return run_git(self._repository, "branch", "--show-current") == "main"
