#!/usr/bin/env bash
# Other runs wait for its verdict, and one that was killed is rolled back by the next.
# shellcheck disable=SC2016
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

opener
llvm_package a 1 GLOBAL
llvm_package b 2 LOCAL
cp -a site installed
clashes=(./opener global=site/a/liba.so local=site/b/libb.so)
# It gets past the clash, and then fails for a reason of its own.
doomed=(sh -c '"$@" || exit; touch trying; sleep 0.5; exit 1' - "${clashes[@]}")
on_trial() {
    rm -f trying
    elfisolate fix --run -- "${doomed[@]}" > /dev/null 2>&1 &
    until [ -e trying ]; do sleep 0.02; done
}
fails "${clashes[@]}"

on_trial
exits 0 elfisolate fix --run -- "${clashes[@]}"
if wait $!; then fail "the job should have failed"; fi
exits 0 "${clashes[@]}"
elfisolate undo site
diff -r installed site

on_trial
exits 0 elfisolate set-runpath --add /none --in-place site/a/liba.so site/b/libb.so
if wait $!; then fail "the job should have failed"; fi
[ ! -e site/.elfisolate-undo ]
fails "${clashes[@]}"
records_are_right

rm -r site && cp -a installed site
on_trial
kill -KILL $!
if wait $!; then fail "the job should have failed"; fi
exits 1 elfisolate fix --run -- "${doomed[@]}"
diff -r installed site

# No edit lasts where the command installs anew each time.
exits 1 elfisolate fix --run -- sh -c 'new=$(mktemp -d -p .); cp -r site opener "$new"; cd "$new"; "$@"' - "${clashes[@]}"
says 'a new copy in each run'

# A folder that is a link into a cache is not this environment's to edit.
mkdir cache
mv site/a site/b cache
ln -s ../cache/a ../cache/b site
exits 1 elfisolate fix --run -- "${clashes[@]}"
says 'a link to a folder'
exits 1 elfisolate hide --origin llvm --in-place site/b/libb.so
diff -r installed/a cache/a
diff -r installed/b cache/b

# Input that is slow to come is still the command's.
exits 1 bash -c '(sleep 1.2; echo stop) | elfisolate fix --run -- sh -c "! grep stop"'
