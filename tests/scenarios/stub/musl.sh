#!/usr/bin/env bash
# A plain stub works, and a namespace is refused.
# shellcheck disable=SC2034
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"

on_musl
MODES=(plain)
first_calls_are_safe
refuses 1 elfisolate stub --namespace t/libreal.so
says musl dlmopen

rm plain/real-libreal.so
exits 134 ./main errno
says 'libreal.so: this stub cannot load its library' 'No such file'
