#!/usr/bin/env bash
# conda installs nothing from info/, and makes later environments from its root's pkgs/.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"

giver outside/libdep.so.1 f 7
for user in lib/libuser.so info/test/libtest.so; do taker p/$user 'f()' outside/libdep.so.1; done
manifests write-conda p p
exits 0 elfisolate hide --private 'libdep*' --library-path outside p -o out
same out/lib "$(dirname "$(find out -name 'libdep-*')")"

# zlib is not zlib-ng, and no version is both below and above 1.5.
giver outside/libnew.so.1 g 1
edit_index p '.depends = ["zlib", "zz >=1.4,<1.5.0a0"]'
add=(elfisolate set-needed --add libnew.so.1 --library-path outside p)
exits 0 "${add[@]}" --depends libnew.so.1=zlib-ng -o ng
same true "$(jq '.depends | contains(["zlib-ng"])' ng/info/index.json)"
refuses 1 "${add[@]}" --depends 'libnew.so.1=zz >=1.5' -o newer
says 'could not be installed'

fresh
giver root/pkgs/dep-1-0/lib/libdep.so.1 f 7
touch root/pkgs/urls.txt
cp -al root/pkgs/dep-1-0/lib root
exits 0 elfisolate set-soname --suffix x --in-place root
same 'libdep-x.so.1 libdep.so.1' "$(dynamic SONAME root/lib/*) $(dynamic SONAME root/pkgs/dep-1-0/lib/libdep.so.1)"
