#!/usr/bin/env bash
# pip puts x.data/data in the prefix, scripts in its bin/, and platlib in site-packages.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
source "$ROOT/tests/scenarios/formats/_installers.sh"
need zip
installers

# works WHEEL
works() {
    rm -rf venv
    python3 -m venv --without-pip venv
    "$INSTALLERS/env/bin/pip" --python venv/bin/python install -q --disable-pip-version-check "$1"
    lazy_and_eager 8 ./opener local="$(echo venv/lib/*/site-packages/x/ext.so)" api
    exits 7 venv/bin/tool
}

opener
dep=w/x-1.data/data/lib/libdep.so.1
near=w/x-1.data/platlib/x/libnear.so
giver $dep f 7
giver $near g 1
taker w/x/ext.so 'f() + g()' $dep $near -Wl,-rpath,"$ORIGIN:$ORIGIN/../../.."
program w/x-1.data/scripts/tool 'int f(void); int main(void) { return f(); }' $dep -Wl,-rpath,"$ORIGIN/../lib"
pack_wheel w linux_x86_64
works x-1-*.whl

exits 0 elfisolate check x-1-*.whl
for input in w x-1-*.whl; do
    exits 0 elfisolate hide --private 'libdep*' --private 'libnear*' --tag own "$input"
done
says .whl/x-1.data/data/lib/libdep-own.so.1
works isolated/x-1-*.whl
manifests verify-record isolated/w/x-1.dist-info

# The program still needs the original.
exits 0 elfisolate fuse --private 'libdep*' --into ext.so x-1-*.whl -o fused/
works fused/x-1-*.whl
