# shellcheck shell=bash
source "$ROOT/tests/scenarios/fuse/_chain.sh"

# on_both_machines COMMAND...   Runs it here and for aarch64, each time in an empty folder.
on_both_machines() {
    "$@"
    fresh
    (
        on_machine aarch64-linux-gnu aarch64
        "$@"
    )
    fresh
}
