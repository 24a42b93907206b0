#!/usr/bin/env bash
# The loader keeps one table of UNIQUE symbols for the whole process, whatever the scope.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
static_user a 1
static_user b 2
check=(elfisolate check opener --local liba.so --local libb.so)
use=(./opener local=./liba.so local=./libb.so a_contexts b_contexts)
prints '1 2' "${use[@]}"

run "${check[@]}" --json
json_is '.findings[0].kind' unique
each_cure_works '1 1' "${check[@]}" -- "${use[@]}"
