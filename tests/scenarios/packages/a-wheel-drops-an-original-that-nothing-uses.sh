#!/usr/bin/env bash
# Once it is linked in, a library leaves its wheel, unless another file needs it or a text may lead to it.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need zip unzip

# fused [OPTION...]   Prints the libraries that the wheel of w/ has afterwards.
fused() {
    rm -rf ./*.whl out
    pack_wheel w linux_x86_64
    elfisolate fuse --private 'libdep*' --into ext.so ./*.whl -o out/ "$@" > /dev/null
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

echo 'ctypes.CDLL("libdep.so.%d" % major)' > w/x/__init__.py
prints 'ext.so libdep.so.1 libdep.so.1.2' fused
echo 'print(ctypes.CDLL(glob.glob(here + "/lib*")[0]).f())' > w/x/__init__.py
prints 'ext.so libdep.so.1 libdep.so.1.2' fused --allow two-copies
rm w/x/__init__.py
for text in 'dep.cmake:IMPORTED_LOCATION libdep.so.1' 'dep.pc:Libs: -ldep'; do
    echo "${text#*:}" > "w/x/${text%%:*}"
    prints 'ext.so libdep.so.1 libdep.so.1.2' fused
    rm "w/x/${text%%:*}"
done

# A project's wheels for two Pythons are never installed together, so each comes out as it does alone.
prints ext.so fused
cp x-1-{py3,cp311}-none-linux_x86_64.whl
exits 0 elfisolate fuse --private 'libdep*' ./*.whl -o both/
for wheel in both/*; do cmp out/*.whl "$wheel"; done

# Another project's wheel is there to provide its library.
rm ./*.whl
mkdir -p provider/x
mv w/x/libdep* provider/x
manifests write-record provider/dep-1.dist-info x/libdep.so.1{,.2}
(cd provider && zip -qr ../dep-1-py3-none-any.whl .)
pack_wheel w linux_x86_64
exits 0 elfisolate fuse --private 'libdep*' ./*.whl -o two/
says 'linked in'
cmp {two/,}dep-1-py3-none-any.whl
mv provider/x/* w/x

taker w/x/other.so 'f()' w/x/libdep.so.1 -Wl,-rpath,"$ORIGIN"
prints 'ext.so libdep.so.1 libdep.so.1.2 other.so' fused

# Outside a wheel, others may link against it.
rm w/x/other.so
exits 0 elfisolate fuse --private 'libdep*' w/x -o folder
says 'no file there needs it any more'
test -e folder/libdep.so.1
