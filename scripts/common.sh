# shellcheck shell=bash
# What the scripts share. Each function does only what is left to do, and reports on stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=${JOBS:-$(nproc)}

say() {
    printf '==> %s\n' "$*" >&2
}

# listed_packages LIST...: the names in scripts/packages/LIST.txt.
listed_packages() {
    local list
    for list in "$@"; do
        grep -v '^#' "$root/scripts/packages/$list.txt"
    done
}

# install_missing PACKAGE...: asks for sudo only if one is missing.
install_missing() {
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing ${missing[*]}"
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "There is no sudo here. As root, run: apt-get install ${missing[*]}"
            return 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get -q update >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qy install --no-install-recommends "${missing[@]}" >&2
}

# need_packages LIST...
need_packages() {
    if ! command -v apt-get >/dev/null; then
        say "No apt-get here: install the equivalents of $root/scripts/packages/ yourself"
        return
    fi
    local packages
    mapfile -t packages < <(listed_packages "$@")
    install_missing "${packages[@]}"
}

# need_python: puts .venv, with the pinned packages in it, first on the PATH.
need_python() {
    local venv=$root/.venv wanted=$root/scripts/packages/python.txt
    if ! cmp -s "$wanted" "$venv/installed.txt"; then
        say "Installing Python packages in $venv"
        [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
        "$venv/bin/pip" install --quiet --requirement "$wanted" >&2
        cp "$wanted" "$venv/installed.txt"
    fi
    PATH=$venv/bin:$PATH
}

# This machine's cards, or else the oldest that CUDA knows, whose PTX runs on any other.
local_cuda_archs() {
    local cards
    cards=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || cards=7.5
    tr -d . <<<"$cards" | sort -nu | xargs
}

# configure_in FOLDER [OPTION...]: leaves a folder that is already configured as it is.
configure_in() {
    local folder=$root/$1
    shift
    [[ -x $root/configure ]] || autoreconf --install "$root" >&2
    [[ ! -f $folder/Makefile ]] || return 0
    say "Configuring $folder"
    mkdir -p "$folder"
    (cd "$folder" && ../configure CUDA_ARCHS="${CUDA_ARCHS:-$(local_cuda_archs)}" "$@" >&2)
}

# make_in FOLDER [TARGET...]
make_in() {
    make --no-print-directory --jobs "$jobs" --directory "$root/$1" "${@:2}" >&2
}

# test_in FOLDER [PYTEST-OPTION...]: builds there, and runs the unit tests and the pytest suite.
test_in() {
    need_python
    make_in "$1" check VERBOSE=1
    cd "$root" && TEST_BUILD=$root/$1 pytest --numprocesses "$((jobs < 8 ? jobs : 8))" "${@:2}"
}
