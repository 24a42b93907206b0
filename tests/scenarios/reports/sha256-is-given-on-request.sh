#!/usr/bin/env bash
# --sha256 gives what sha256sum does, for each file and each archive, before and after.
source "$(dirname "$0")/../prelude.sh"

sum() { sha256sum < "$1" | cut -d' ' -f1; }

giver p/liba.so dep_f 1
giver p/libb.so other 1
tar czf p.tar.gz --sort=name p
exits 0 elfisolate hide --prefix dep_ p --json
json_is '.files[0] | has("sha256")' false

exits 0 elfisolate hide --prefix dep_ p/* --json --sha256
json_is '[.files[].sha256[]] | join(" ")' "$(sum p/liba.so) $(sum isolated/liba.so) $(sum p/libb.so) $(sum p/libb.so)"
differ "$(sum p/liba.so)" "$(sum isolated/liba.so)"

before=$(sum p.tar.gz)
exits 0 elfisolate hide --prefix dep_ p.tar.gz --json --sha256 --dry-run
json_is '[.files[0], .packages[0] | .sha256.after]' '[null,null]'
exits 0 elfisolate hide --prefix dep_ p.tar.gz --json --sha256 --in-place
json_is '.packages[0].sha256 | join(" ")' "$before $(sum p.tar.gz)"
json_is '.files[0].sha256.after' "$(sum <(tar xOf p.tar.gz p/liba.so))"
