#!/usr/bin/env bash
# The library under the old name leads dlsym to the one real library: on glibc and musl, at either width and byte order.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need zip unzip

forwards() {
    fresh
    opener
    clib w/x/libdep.so.1 'int next(void) { static int calls; return ++calls; }'
    echo 'ctypes.CDLL("libdep.so.1")' > w/x/__init__.py
    pack_wheel w any
    exits 0 elfisolate set-soname --suffix x x-1-*.whl
    unzip -q isolated/*.whl -d site
    manifests verify-record site/x-1.dist-info | grep -x x/libdep.so.1
    lazy_and_eager '1 2' "${RUN[@]}" ./opener local=site/x/libdep.so.1 next local=site/x/libdep-x.so.1 next

    # It follows a later name too.
    exits 0 elfisolate set-soname --only 'libdep-x*' --name liblater.so --in-place site
    lazy_and_eager '1 2' "${RUN[@]}" ./opener local=site/x/liblater.so next local=site/x/libdep.so.1 next
}

forwards
(on_musl; forwards)
(on_machine aarch64-linux-gnu aarch64; forwards)
(on_machine arm-linux-gnueabihf arm; forwards)
(on_machine s390x-linux-gnu s390x; forwards)
