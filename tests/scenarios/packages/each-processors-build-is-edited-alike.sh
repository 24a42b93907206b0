#!/usr/bin/env bash
# The loader picks a build in glibc-hwcaps/ by the processor, so the user must work with either.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"

opener
chain p
giver p/glibc-hwcaps/x86-64-v2/libdep.so.1 dep_f 8

both_builds_work_after() {
    rm -rf out
    elfisolate "$@" p -o out
    prints "$ORIGIN" dynamic RUNPATH out/libtop.so
    prints 8 ./opener local=out/libtop.so top
    rm -r out/glibc-hwcaps
    prints 7 ./opener local=out/libtop.so top
}
both_builds_work_after hide --match dep_f
both_builds_work_after hide --private 'libdep*'
both_builds_work_after set-soname --suffix r --only 'libdep*'
