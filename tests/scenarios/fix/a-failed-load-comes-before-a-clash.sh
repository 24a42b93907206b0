#!/usr/bin/env bash
# Two packages clash, and the command fails over something else.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

packages_with_one_total
giver build/libmath.so f 1
taker site/c/libc1.so 'f()' build/libmath.so
package c LOCAL libc1.so
job=(python3 -c 'import a, b, c')
exits 1 "${job[@]}"
refuses 1 elfisolate fix --json --run -- "${job[@]}"
json_is '[.uncured[].kind][:2]' '["missing-library","captured"]'
json_is .dismissed '[]'
