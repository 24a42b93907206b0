#!/usr/bin/env bash
# The exports that diff lists as gone, new or renamed are those in which readelf's two listings differ.
source "$(dirname "$0")/../prelude.sh"

shared_llvm p 1
shared_user p a
exits 0 elfisolate hide --origin llvm --tag own --version-node NODE p -o q
old=p/libLLVM.so.1 new=q/libLLVM-own.so.1

exits 0 elfisolate diff $old $new --list --json
listed() { json ".files[0].symbols[] | select(.direction == \"export\") | .$1 // empty" | LC_ALL=C sort; }
same "$(LC_ALL=C comm -23 <(exports $old) <(exports $new))" "$(listed before)"
same "$(LC_ALL=C comm -13 <(exports $old) <(exports $new))" "$(listed after)"
json_is '.files[0].origins[] | select(.origin == "llvm") | .exports.renamed' "$(exports $new | count '[.]own')"
json_is '[.schema, .same, .files[0].after.size]' "[1,false,$(size $new)]"
json_is '.files[0].after.sha256' "$(sha256sum < $new | cut -d' ' -f1)"

exits 0 elfisolate diff {p,q}/liba.so
says 'needs: libLLVM.so.1 -> libLLVM-own.so.1' 'version nodes: added NODE' imports 'with another version'

prints 'summary: no difference in 1 file' elfisolate diff $old $old
refuses 2 elfisolate diff $old absent.so
