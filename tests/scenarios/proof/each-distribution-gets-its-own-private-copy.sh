#!/usr/bin/env bash
# Uninstalling one package must not break the other. But c needs b's library, so those two share b's copy.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

need python3
opener
clib system/libdep.so 'int f(void) { static int n; return ++n; }'
for name in a b; do
    clib site/$name/lib$name.so "int f(void); int $name(void) { return f(); }" system/libdep.so -Wl,-rpath,"$PWD/system"
done
clib site/0c/libc0.so 'int f(void); int c(void) { return f(); }' -Wl,--no-as-needed site/b/libb.so system/libdep.so \
    -Wl,-rpath,"$ORIGIN/../b:$PWD/system"
python3 "$T/packages/manifests.py" write-record site/a-1.dist-info a/liba.so
python3 "$T/packages/manifests.py" write-record site/b-1.dist-info b/libb.so
python3 "$T/packages/manifests.py" write-record site/c-1.dist-info 0c/libc0.so
steps=(./opener local=site/a/liba.so local=site/0c/libc0.so a b c)
lazy_and_eager '1 2 3' "${steps[@]}"

elfisolate hide --private 'libdep*' --in-place site
rm -r system
lazy_and_eager '1 1 2' "${steps[@]}"
mv site/0c .
lazy_and_eager '1 1' ./opener local=site/a/liba.so local=site/b/libb.so a b
rm -r site/b
lazy_and_eager 1 ./opener local=site/a/liba.so a
