#!/usr/bin/env bash
# Wherever an edit in place is killed, each file is the old one or the new one.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/faults/_tampering.sh"
need strace

is_whole_and_can_finish() {
    for file in x/* y/*; do
        cmp -s "$file" "old/$file" || cmp "$file" "new/$file"
    done
    exits 0 "${EDIT[@]}"
    diff -r x new/x
    diff -r y new/y
}

two_folders
at_each_call signal=KILL is_whole_and_can_finish rename renameat linkat fsync pwrite64
