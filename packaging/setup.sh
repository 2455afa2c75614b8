# What ./run needs, and how each part is fetched. Every function does nothing when its part is already there.

tools="${XDG_CACHE_HOME:-$HOME/.cache}/quarterdeck-dev/tools"
venv_bin="$root/.venv/bin"
[[ $OSTYPE != msys* && $OSTYPE != cygwin* ]] || venv_bin="$root/.venv/Scripts"
python="$venv_bin/python"
qt_packages=()
while read -r package; do qt_packages+=("$package"); done <"$root/packaging/linux/qt-packages.txt"

say() { printf '==> %s\n' "$*" >&2; }
fail() { say "$*" && exit 1; }
has() { command -v "$1" >/dev/null; }

# Elsewhere the tests that need the part are skipped; in CI that would hide a failure.
missing() {
    [[ -z ${CI:-} ]] || fail "$*"
    say "$*"
}

fingerprint() { cat "$@" | cksum; }
is_current() { [[ -f $1 && $(<"$1") == "$2" ]]; }

make_venv() {
    local candidate
    for candidate in python3 python3.11 python3.12 python3.13 python3.14 python; do
        "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
        "$candidate" -c 'import ensurepip' 2>/dev/null || need_debian_packages python3-venv
        say "Creating .venv"
        "$candidate" -m venv --clear "$root/.venv" >&2 && return
        fail "Could not create .venv. On Debian or Ubuntu, run: sudo apt-get install python3-venv"
    done
    fail "Quarterdeck needs Python 3.11 or later. On Debian or Ubuntu, run: sudo apt-get install python3 python3-venv"
}

# $1 is `app` or `dev`. The fingerprint holds the checkout's path, because an editable install points at it.
need_python_packages() {
    local wanted target=".[notify]"
    wanted="$root $(fingerprint "$root/pyproject.toml" "$root/packaging/constraints.txt")"
    if [[ -x $python ]] && is_current "$root/.venv/installed-$1" "$wanted"; then return; fi
    "$python" -m pip --version >/dev/null 2>&1 || make_venv
    [[ $1 == app ]] || target=".[dev]"
    say "Installing Python packages into .venv (about a minute the first time)"
    (cd "$root" && "$python" -m pip install --quiet --disable-pip-version-check --no-compile \
        --constraint packaging/constraints.txt --editable "$target" >&2) ||
        fail "pip failed. To see why, run in $root: $python -m pip install -c packaging/constraints.txt -e '$target'"
    echo "$wanted" | tee "$root/.venv/installed-app" >"$root/.venv/installed-$1"
}

as_root() {
    if [[ $EUID -eq 0 ]]; then "$@"; else has sudo && sudo -n "$@" 2>/dev/null; fi
}

# Other systems name their packages differently; there `quarterdeck doctor` says which library is missing.
need_debian_packages() {
    has dpkg-query || return 0
    local installed package absent=()
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}, ${Provides},\n' | grep '^installed')
    for package in "$@"; do
        [[ $installed == *" $package,"* || $installed == *" $package ("* ]] || absent+=("$package")
    done
    [[ ${#absent[@]} -gt 0 ]] || return 0
    say "Installing system packages: ${absent[*]}"
    as_root apt-get update -qq >&2 || true # one unreachable source need not stop the install
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${absent[@]}" >/dev/null ||
        missing "Could not install them. Run: sudo apt-get install ${absent[*]}"
}

need_sshd() {
    if has sshd || [[ -x /usr/sbin/sshd ]]; then return; fi
    if [[ -z ${CI:-} && -d /run/systemd/system ]]; then
        # The package would start a server that listens on the network, which is not ours to decide.
        missing "The tests of other machines need sshd. To include them, run: sudo apt-get install openssh-server"
    else
        need_debian_packages openssh-server
    fi
}

# $1 is a program, $2 and $3 the least major and minor version.
is_recent() {
    [[ $("$1" --version 2>/dev/null) =~ ([0-9]+)\.([0-9]+) ]] &&
        ((BASH_REMATCH[1] > $2 || (BASH_REMATCH[1] == $2 && BASH_REMATCH[2] >= $3)))
}

need_node_and_gh() {
    local action=create absent=()
    export PATH="$tools/bin:$PATH"
    is_recent node 22 19 && has npm || absent+=("nodejs=22")
    is_recent gh 2 60 || absent+=(gh)
    [[ ${#absent[@]} -gt 0 ]] || return 0
    [[ ! -d $tools/conda-meta ]] || action=install
    local fetch=(micromamba "$action" --yes --quiet --prefix "$tools" --channel conda-forge "${absent[@]}")
    say "Fetching ${absent[*]} into $tools"
    has micromamba && "${fetch[@]}" >&2 ||
        missing "The tests need Node 22.19 and gh 2.60, or later. Install them, or install micromamba and run: ${fetch[*]}"
    hash -r
}

# Without their install scripts, which would write to the developer's home.
need_slow_agents() {
    local folder="$root/tests/adapters/slow" wanted
    wanted=$(fingerprint "$folder/package.json" "$folder/requirements.txt")
    if is_current "$folder/venv/.installed" "$wanted"; then return; fi
    say "Installing Kimi, Grok and DeepSeek Harness into tests/adapters/slow (0.5 GB)"
    if (cd "$folder" && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error >&2 &&
        "$python" -m venv venv && venv/bin/python -m pip install --quiet --requirement requirements.txt >&2); then
        echo "$wanted" >"$folder/venv/.installed"
    else
        missing "Could not install them. Their versions are in tests/adapters/slow."
    fi
}

need_adapters() {
    local folder="$root/tests/adapters" wanted
    wanted=$(fingerprint "$folder"/package*.json)
    if is_current "$folder/node_modules/.installed" "$wanted"; then return; fi
    say "Installing the pinned ACP adapters into tests/adapters (1.5 GB)"
    if is_recent node 22 19 && (cd "$folder" && npm install --no-save --no-audit --no-fund --loglevel error >&2); then
        echo "$wanted" >"$folder/node_modules/.installed"
    else
        missing "Could not install them. With Node 22, run: npm install --no-save --prefix tests/adapters"
    fi
}

# For tests/slow/runners, which skips those that are missing.
need_test_runners() {
    local folder="$root/tests/slow/runners" prefix="$tools-runners" absent=()
    need_debian_packages make maven default-jdk-headless junit4 libsurefire-java \
        libmaven-compiler-plugin-java libmaven-resources-plugin-java
    export PATH="$PATH:$prefix/bin"
    has go || absent+=(go-nocgo)
    has cargo || absent+=(rust)
    has gradle || absent+=(gradle)
    has tox || absent+=(tox)
    has coverage || absent+=(coverage)
    if [[ ${#absent[@]} -gt 0 ]]; then
        local action=create
        [[ ! -d $prefix/conda-meta ]] || action=install
        say "Fetching ${absent[*]} into $prefix"
        has micromamba && micromamba "$action" --yes --quiet --prefix "$prefix" --channel conda-forge "${absent[@]}" >&2 ||
            missing "Could not fetch them. Install them, or install micromamba."
    fi
    (cd "$folder" && npm install --no-save --no-package-lock --no-audit --no-fund --loglevel error >&2) ||
        missing "Could not install jest and vitest. Run: npm install --no-package-lock --prefix tests/slow/runners"
}
