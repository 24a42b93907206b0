#!/usr/bin/env bash
# Wherever the disk fills up during an edit in place, both folders are left as they were.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/faults/_tampering.sh"
need strace

is_rolled_back() {
    same 2 "$STATUS"
    diff -r x old/x
    diff -r y old/y
}

two_folders
at_each_call error=ENOSPC is_rolled_back rename renameat pwrite64 ftruncate mkdir
