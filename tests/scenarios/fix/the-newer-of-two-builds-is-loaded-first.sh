#!/usr/bin/env bash
# The program's RPATH leads to an older build than a plugin needs, as in a conda prefix.
source "$(dirname "$0")/../prelude.sh"

echo 'V1 { global: f; };' > old.map
echo 'V1 { global: f; }; V2 { global: g; } V1;' > new.map
giver env/lib/libdep.so.1 f 1 -Wl,--version-script=old.map
clib plugin/lib/libdep.so.1 'int f(void) { return 1; } int g(void) { return 2; }' -Wl,--version-script=new.map
taker env/lib/libold.so 'f()' env/lib/libdep.so.1
mkdir env/lib64 env/bin
cp plugin/lib/libdep.so.1 env/lib64/
taker plugin/libnew.so 'g()' plugin/lib/libdep.so.1
opener -Wl,--disable-new-dtags,-rpath,"$ORIGIN/../lib"
mv opener env/bin/

job=(env/bin/opener local=libold.so local=plugin/libnew.so api)
fails "${job[@]}"
says "version \`V2' not found"
exits 0 elfisolate fix --run -- "${job[@]}"
says 'needs version V2 of libdep.so.1' 'make opener load env/lib64/libdep.so.1 first'
lazy_and_eager 1 env/bin/opener local=libold.so api
exits 0 "${job[@]}"
