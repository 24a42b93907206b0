#!/usr/bin/env bash
# Packages try optional libraries, and go on without them.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver libgone.so.1 f 1
taker site/tbb/libpool.so 'f()' libgone.so.1
rm libgone.so.1
package tbb LOCAL libpool.so

exits 1 elfisolate check --run -- python3 -c 'import tbb'
says 'fault: tbb: libpool.so needs libgone.so.1'
exits 0 elfisolate check --run -- python3 -c $'try: import tbb\nexcept OSError: pass'
says 'warning: tbb: libpool.so needs libgone.so.1'

refuses 1 elfisolate fix --run -- python3 -c 'import tbb'
says 'nothing is changed: install it' '| OSError'
