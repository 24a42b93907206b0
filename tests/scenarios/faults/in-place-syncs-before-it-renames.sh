#!/usr/bin/env bash
# Otherwise a power cut could leave an empty file in the place of the only copy.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/faults/_tampering.sh"
need strace

two_folders
strace -f -y -o log -e fsync,/^rename "${EDIT[@]}"
same 'fsync rename' "$(grep 'new/y*/*libb.so' log | sed -E 's/^[0-9]+ +(fsync|rename).*/\1/' | xargs)"
