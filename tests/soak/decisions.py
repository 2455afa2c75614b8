"""The person's own record of what they have allowed to land."""

from tests.support.repositories import run_git


def files_of(repository, task, commit):
    """Each edit of a worker is a file that bears its task's name."""
    names = run_git(repository, "ls-tree", "-r", "--name-only", commit, "work/").split()
    return {name for name in names if name.startswith(f"work/{task}.")}


class Decisions:
    """A request allows a landing from when it is sent, and is owed one from when it is acknowledged."""

    def __init__(self, repository):
        self.allowed = set()  # files
        self.named = set()  # tasks that the person took by name, findings and all
        self.owed = {}  # task -> the commit that was approved
        self.rewound = {}  # task -> its turns, and the one that it was put back to
        self.by_rule = False
        self._repository = repository

    def allow(self, task, commit):
        self.allowed |= files_of(self._repository, task, commit)

    def sent(self, act):
        params = act.params
        if act.method == "task.merge":
            self._take(params)
        elif act.method == "task.approve":
            for seen in params.get("tasks", []):
                self._take(seen)
        elif act.method == "task.unapprove":
            for task in params["tasks"]:
                self.owed.pop(task, None)
        elif act.method in ("task.rewind", "task.discard", "task.undo"):
            self.rewound.pop(params["task"], None)

    def _take(self, seen):
        self.allow(seen["task"], seen["commit"])
        self.named.add(seen["task"])

    def acknowledged(self, act, result):
        params = act.params
        if act.method == "task.approve" and act.token:
            self.owed |= {seen["task"]: seen["commit"] for seen in params["tasks"]}
        elif act.method == "task.approve":
            for task in result["tasks"]:
                self.owed[task["id"]] = task["evidence"]["commit"]
                self.allow(task["id"], task["evidence"]["commit"])
        elif act.method == "task.unapprove":
            for task in result["tasks"]:
                if task["state"] != "merged" and task["step"] != "merging":
                    self.allowed -= {name for name in self.allowed if name.startswith(f"work/{task['id']}.")}
        elif act.method == "task.rewind":
            self.rewound[result["id"]] = (result["turns"], params["turn"])
