#!/usr/bin/env bash
# `find | tar -T -` meets each path once for every folder above it, and stores a link or a file again as a hard link.
source "$(dirname "$0")/../prelude.sh"
need zip unzip

giver t/lib/libdep.so.1 f 7
mv t/lib/libdep.so.1{,.2}
ln -s libdep.so.1.2 t/lib/libdep.so.1
ln -s libdep.so.1 t/lib/libdep.so
ln -s /etc/dep t/settings
giver outside/libmore.so.1 g 1
program t/bin/app 'int f(void), g(void); int main(void) { return f() + g(); }' t/lib/libdep.so outside/libmore.so.1 -Wl,-rpath,"$ORIGIN/../lib"
find t | sort | tar cf t.tar --sort=name -T -
differ 0 "$(tar tvf t.tar | count 'libdep.so link to')"

exits 0 elfisolate set-soname --suffix x t.tar -o renamed.tar
mkdir renamed
tar xf renamed.tar -C renamed
exits 8 env LD_LIBRARY_PATH=outside renamed/t/bin/app
same libdep-x.so.1 "$(dynamic SONAME renamed/t/lib/libdep.so)"

exits 0 elfisolate hide --private 'libmore*' --library-path outside t.tar -o private.tar
same 1 "$(tar tf private.tar | count libmore-)"

# A zip with one installed distribution is no wheel, so its links are links.
mkdir t/six-1.dist-info
echo six.py,, > t/six-1.dist-info/RECORD
echo pip > t/six-1.dist-info/INSTALLER
(cd t && zip -qry ../t.zip lib six-1.dist-info)
exits 0 elfisolate set-soname --suffix x t.zip -o renamed.zip
unzip -q renamed.zip -d zipped
same libdep-x.so.1 "$(dynamic SONAME zipped/lib/libdep.so)"

# Of two libraries of one name, a CMake file means the one whose folder it names.
fresh
mkdir -p t/lib/cmake
for build in Debug Release; do
    giver t/lib/$build/libdep.so.1 f 7
    echo "\${_IMPORT_PREFIX}/lib/$build/libdep.so.1" > t/lib/cmake/$build.cmake
done
exits 0 elfisolate set-soname --suffix x t -o out
same 2 "$(cat out/lib/cmake/* | count libdep-x)"
