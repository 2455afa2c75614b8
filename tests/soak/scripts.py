"""What the agents and the check do, and the shell scripts through which a kill is aimed from outside the product."""

import shlex
import shutil

# `hold` stops its caller at the point that $SOAK/aim names, until the harness has killed its victim.
_HOLD = """
aimed() { [ -e "$SOAK/aim" ] && { read -r when pattern < "$SOAK/aim"; } 2>/dev/null || return 1
  case "$1" in $pattern) mv "$SOAK/aim" "$SOAK/taken" 2>/dev/null ;; *) return 1 ;; esac; }
hold() { echo "$PWD" > "$SOAK/draft"; mv "$SOAK/draft" "$SOAK/held"; while [ -e "$SOAK/held" ]; do sleep 0.03; done; }
task=${PWD##*/}; task=${task%%-*}
"""
_PROGRAMS = {
    "point": 'if aimed "point $1"; then hold; fi',
    # "slow" stands for a large repository: git goes on after the engine's death, while the next engine starts.
    "git": """
aimed "$*" || exec "$REAL_GIT" "$@"
case $when in
  before) hold; exit 1 ;;
  after) "$REAL_GIT" "$@"; status=$?; hold; exit $status ;;
  pause) hold; exec "$REAL_GIT" "$@" ;;
  slow) hold; sleep 0.6; exec "$REAL_GIT" "$@" ;;
esac
""",
    # A worker notes each edit and commit in the ledger once it has made it.
    "edit": """
mkdir -p work && echo "Edit $1" > "work/$task.$1" && echo "edit work/$task.$1" >> "$SOAK/ledger"
""",
    "resolve": """if grep -q '^<<<<<<<' shared.txt; then echo "$1" > shared.txt; fi""",
    "commit": """
"$REAL_GIT" add --all && "$REAL_GIT" commit --quiet -m "$1" &&
  commit=$("$REAL_GIT" rev-parse HEAD) && echo "commit $commit" >> "$SOAK/ledger"
""",
    # It notes each tree that passes, and whatever its folder holds besides. Each file in tests/ is a test.
    "check": """
tree=$("$REAL_GIT" rev-parse 'HEAD^{tree}') || exit 1
besides=$("$REAL_GIT" --no-optional-locks status --porcelain) || exit 1
[ -z "$besides" ] || echo "unclean $tree" $besides >> "$SOAK/checks"
touch left-by-check
if aimed "point check"; then hold; fi
{ echo '<testsuite>'
  for test in tests/test_*; do [ -e "$test" ] && echo "<testcase file='$test' name='${test##*/}'/>"; done
  echo '</testsuite>'; } > report.xml
set -- crowd/*
[ ! -e broken ] && [ $# -lt 2 ] && echo "passed $tree" >> "$SOAK/checks"
""",
}
WAKE = "News since your last turn"
BACKUP_SUFFIX = ".bak"


def install(folder):
    folder.mkdir()
    for name, body in _PROGRAMS.items():
        program = folder / (name if name == "git" else f"soak-{name}")
        program.write_text(f"#!/bin/sh\nREAL_GIT={shlex.quote(shutil.which('git'))}{_HOLD}{body}\n")
        program.chmod(0o755)


def _worker(when, *steps):
    first = [{"run": "soak-resolve ${unique}; soak-edit ${unique}"}, {"say": "Working on it.", "pace": 0.01}]
    last = [{"run": "soak-point worker; soak-edit ${unique}-last"}, {"say": "Done: ${unique}"}]
    return {"when": when, "coordinator": False, "steps": [*first, *steps, *last]}


_HABITS = {
    "edits": [],
    "commits": [{"run": "soak-commit ${unique}"}],
    "conflicts": [{"run": "echo ${unique} > shared.txt"}],
    "asks": [{"ask": "deploy", "kind": "other"}],
    "lingers": [{"run": "setsid sleep 600 >/dev/null 2>&1 &"}],
    "breaks": [{"run": "touch broken"}],
    "crowds": [{"run": "mkdir -p crowd; echo ${unique} > crowd/${unique}"}],  # passes alone, and fails with another
    "litters": [{"run": "echo ${unique} > ${unique}" + BACKUP_SUFFIX}],
    "tests": [{"run": "echo ${unique} | tee tests/test_${unique}.sh > ${unique}.sh"}],
    "prunes": [{"run": "set -- tests/test_*; rm $1"}],
}
HABITS = (*_HABITS, "conflicts", "crowds")
_DELEGATED = [{"title": "Order ${order}", "key": "order-${order}", "brief": "This one ${habit}."}]
RULES = [
    {"when": WAKE, "coordinator": True, "steps": [{"run": "soak-point wake"}, {"say": "Noted.", "pace": 0.01}]},
    {
        "match": r".*Order (?P<order>\d+), which (?P<habit>\w+)",
        "coordinator": True,
        "steps": [
            {"mcp": "start_tasks", "arguments": {"tasks": _DELEGATED}},
            {"run": "soak-point coordinator"},
            {"mcp": "write_memory", "arguments": {"path": "orders/${unique}.md", "text": "${unique}\n"}},
            {"say": "Delegated."},
        ],
    },
    {
        "when": "Your work is approved as it stands",
        "coordinator": False,
        "steps": [{"run": "soak-point resolution; soak-resolve ${unique}"}, {"say": "Resolved: ${unique}"}],
    },
    *(_worker(f"This one {habit}", *steps) for habit, steps in _HABITS.items()),
    _worker("", {"run": "rm -f broken crowd/*"}),
]
