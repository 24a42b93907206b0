# shellcheck shell=bash
# Every scenario sources this first. It moves to a new, empty folder, which a scenario that fails leaves behind.
#
#   elfisolate   is $ELFISOLATE, by default the one in target/debug
#   $ROOT, $T    are the project's folder and its testdata/
#   $ORIGIN      expands to itself, so that -Wl,-rpath,"$ORIGIN/deps" reaches the linker as written
#
# Any command that fails ends the scenario, also in a pipeline or in $(...).
set -Eeuo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
export ROOT T=$ROOT/testdata
# shellcheck disable=SC2034
ORIGIN=\$ORIGIN
unset LD_LIBRARY_PATH

ELFISOLATE=$(realpath -m "${ELFISOLATE:-$ROOT/target/debug/elfisolate}")
if [ ! -x "$ELFISOLATE" ]; then
    echo "$ELFISOLATE is missing: run cargo build, or set ELFISOLATE" >&2
    exit 1
fi

# The harness's own files lie beside the working folder, where no listing or snapshot sees them.
harness=$(realpath "$(mktemp -d -t "elfisolate-$(basename "$0" .sh).XXXXXX")")
mkdir "$harness/bin" "$harness/work"
ln -s "$ELFISOLATE" "$harness/bin/elfisolate"
PATH=$harness/bin:$PATH

# fail MESSAGE...   Ends the scenario. The record is a file, because `[ -z "$(broken)" ]` discards an exit status.
fail() {
    local frame
    if [ ! -e "$harness/failure" ]; then
        for ((frame = ${#BASH_SOURCE[@]} - 1; frame > 0; frame--)); do
            echo "at ${BASH_SOURCE[frame]#"$ROOT/"}:${BASH_LINENO[frame - 1]}"
        done > "$harness/failure"
        printf '%s\n' "$@" >> "$harness/failure"
    fi
    exit 1
}

# skip REASON   Ends the scenario with the status that the runner reads as "skipped", also from within $(...).
skip() {
    [ -z "${CI:-}" ] || fail "$1, and CI may skip nothing"
    echo "$1" > "$harness/skipped"
    exit 77
}

command_not_found_handle() { skip "$1 is not installed"; }

# slow [WHY]   Leaves the scenario out of a plain `cargo test`, which sets $QUICK.
slow() { [ -z "${QUICK:-}" ] || CI='' skip "${1:-it is slow}: give --include-ignored"; }

end_scenario() {
    local status=$?
    if [ -e "$harness/skipped" ]; then
        cat "$harness/skipped" >&2
        rm -f "$harness/failure"
        status=77
    fi
    if [ ! -e "$harness/failure" ] && [[ $status = 0 || $status = 77 ]]; then
        cd /
        chmod -R u+rwX "$harness"
        rm -rf "$harness"
        exit "$status"
    fi
    [ ! -e "$harness/failure" ] || cat "$harness/failure" >&2
    echo "Its files are kept in $harness/work" >&2
    exit 1
}

trap 'fail "exit status $?: $BASH_COMMAND"' ERR
trap end_scenario EXIT

source "$ROOT/tests/scenarios/assertions.sh"
source "$ROOT/tests/scenarios/fixtures.sh"
cd "$harness/work"

# need TOOL...   Skips the scenario unless each program, or each file named by an absolute path, is installed.
need() {
    local tool
    for tool; do
        [[ $tool = /* && -e $tool ]] || command -v "$tool" > /dev/null || skip "$tool is not installed"
    done
}

# fetch VARIABLE WHAT   Exports as VARIABLE the folder that `scripts/fetch WHAT` gives, or skips the scenario.
fetch() {
    slow "it fetches $2"
    "$ROOT/scripts/fetch" "$2" > "$harness/fetched" || skip "$2 cannot be fetched"
    export "$1=$(< "$harness/fetched")"
}

# fresh   Empties the working folder, for the next round of a loop.
fresh() {
    cd "$harness/work"
    find . -mindepth 1 -delete
}
