#!/usr/bin/env bash
# libhost.so opens libdep.so.1 with dlopen. That name stays as a link when the library gets a new one.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/distributions/_site.sh"
need zip unzip

opener
giver p/libdep.so.1 dep_f 7
clib p/libhost.so '#include <dlfcn.h>
    int host(void) {
        void *dep = dlopen("libdep.so.1", RTLD_NOW);
        return dep ? ((int (*)(void))dlsym(dep, "dep_f"))() : -1;
    }' -ldl -Wl,-rpath,"$ORIGIN"
suffix=(elfisolate set-soname --suffix x --only 'libdep*')

# works FOLDER
works() {
    prints libdep-x.so.1 dynamic SONAME "$1/libdep.so.1"
    test -L "$1/libdep.so.1"
    prints 7 ./opener local="$1/libhost.so" host
}

exits 0 "${suffix[@]}" p -o tree
says 'p/libhost.so may open it by the name libdep.so.1'
works tree
rm tree/libdep.so.1
prints -1 ./opener local=tree/libhost.so host

exits 0 "${suffix[@]}" p/* -o loose
works loose

tar cf p.tar p
zip -qr p.zip p
exits 0 "${suffix[@]}" p.tar
exits 0 "${suffix[@]}" p.zip
tar xf isolated/p.tar --one-top-level=tar
unzip -q isolated/p.zip -d zip
works tar/p
works zip/p

# Installed, the link is listed in RECORD. A second run finds nothing more to do.
mkdir site
cp -a p site
manifests write-record site/p-1.dist-info p/libdep.so.1 p/libhost.so
(cd site && zip -qr ../p.whl .)
for _ in 1 2; do
    exits 0 "${suffix[@]}" --in-place site/p/*
    works site/p
    prints 'p/libdep-x.so.1 p/libdep.so.1 p/libhost.so' listed site/p-1.dist-info
done

# A wheel holds no link, so there a library of that name loads the real one.
for _ in 1 2; do
    exits 0 "${suffix[@]}" --in-place p.whl
    unzip -qo p.whl -d wheel
    prints 'p/libdep-x.so.1 p/libdep.so.1 p/libhost.so' listed wheel/p-1.dist-info
    prints '' dynamic SONAME wheel/p/libdep.so.1
    lint p/libdep.so.1 wheel/p/libdep.so.1
    lazy_and_eager 7 ./opener local=wheel/p/libhost.so host
done
exits 0 elfisolate check --strict p.whl

# In a chain of links, only the name that is opened stays.
mv p/libdep.so.1{,.2}
ln -s libdep.so.1.2 p/libdep.so.1
exits 0 "${suffix[@]}" --in-place p
works p
test ! -e p/libdep.so.1.2
