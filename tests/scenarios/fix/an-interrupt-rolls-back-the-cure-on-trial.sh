#!/usr/bin/env bash
# A cure that the command has not yet approved does not stay.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

llvm_package a 1 GLOBAL
llvm_package b 2 LOCAL
exits 134 python3 -c 'import a, b'
cp -a site installed

"$ELFISOLATE" fix --run -- python3 -c 'import a, b, time; open("trying", "w"); time.sleep(60)' > log 2>&1 &
fixer=$!
timeout 30 sh -c 'until [ -e trying ]; do sleep 0.02; done'
fails diff -r installed site
kill -TERM $fixer
status=0
wait $fixer || status=$?
same 143 $status
diff -r installed site
grep -q 'nothing is changed' log
