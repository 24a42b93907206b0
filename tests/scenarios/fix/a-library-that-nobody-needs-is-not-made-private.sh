#!/usr/bin/env bash
# Package a opens its libdep by path. No file there needs it, so only b's can get a new SONAME.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"
need zip unzip

giver site/a/libdep.so.1 f 1
package a LOCAL libdep.so.1
giver site/b/libdep.so.1 f 2
taker site/b/libb.so 'f()' site/b/libdep.so.1 -Wl,-rpath,"$ORIGIN"
package b LOCAL libb.so
job='import a, b; print(a.lib.f(), b.lib.api())'
prints '1 1' python3 -c "$job"

for name in a b; do (cd site && zip -qr "../$name-1-py3-none-any.whl" "$name"*); done
exits 0 elfisolate fix a-*.whl b-*.whl
rm -r site
for wheel in isolated/*.whl; do unzip -q "$wheel" -d site; done
lazy_and_eager '1 2' python3 -c "$job"
