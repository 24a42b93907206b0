#!/usr/bin/env bash
# Once it is linked in, a library leaves its wheel, unless another file needs it or a script names it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need zip unzip

# fused   Prints the libraries that the wheel of w/ has afterwards.
fused() {
    rm -rf ./*.whl out
    pack_wheel w linux_x86_64
    elfisolate fuse --private 'libdep*' --into ext.so ./*.whl -o out/ > /dev/null
    unzip -q out/*.whl -d out
    manifests verify-record out/x-1.dist-info | grep '\.so' | LC_ALL=C sort | xargs -n1 basename | xargs
    same 7 "$(./opener local=out/x/ext.so api)"
}

opener
giver w/x/libdep.so.1 f 7
cp w/x/libdep.so.1{,.2}
taker w/x/ext.so 'f()' w/x/libdep.so.1 -Wl,-rpath,"$ORIGIN"
prints ext.so fused
test ! -e out/x/libdep.so.1

echo 'ctypes.CDLL(f"libdep.so.{major}")' > w/x/__init__.py
prints 'ext.so libdep.so.1 libdep.so.1.2' fused
rm w/x/__init__.py
taker w/x/other.so 'f()' w/x/libdep.so.1 -Wl,-rpath,"$ORIGIN"
prints 'ext.so libdep.so.1 libdep.so.1.2 other.so' fused

# Outside a wheel, others may link against it.
rm w/x/other.so
exits 0 elfisolate fuse --private 'libdep*' w/x -o folder
says 'no file there needs it any more'
test -e folder/libdep.so.1
