#!/usr/bin/env bash
# Another process truncates the file while it is mapped.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/faults/_tampering.sh"
need strace

kinds libx.so 1
exits 2 while_paused truncate -s 100 libx.so
says libx.so shrank
prints libx.so ls -A
