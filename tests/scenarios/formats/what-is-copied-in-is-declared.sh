#!/usr/bin/env bash
# A file's record, a wheel's SBOM and the licence files say where a copy came from, and name no path of this machine.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need zip unzip zstd bzip2 strip

giver dep/lib/libdep.so.1 f 7 -Wl,--build-id
giver plain/libplain.so.1 g 1
manifests write-conda dep dep
edit_index dep '.license = "MIT"'
mkdir dep/info/licenses
echo 'do as you like' > dep/info/licenses/COPYING
id=$(readelf -n dep/lib/libdep.so.1 | awk '/Build ID/ { print $3 }')
taker w/lib/ext.so 'f() + g()' dep/lib/libdep.so.1 plain/libplain.so.1
cp -a w p
pack_wheel w linux_x86_64
manifests write-conda p top
pack_conda p top-1-0
cp -a dep elsewhere

for command in hide fuse; do
    edit=(elfisolate "$command" --private 'libdep*' --library-path plain)
    exits 0 "${edit[@]}" --library-path dep/lib x-1-*.whl -o $command/
    exits 0 "${edit[@]}" --library-path elsewhere/lib x-1-*.whl -o again.whl
    cmp again.whl $command/x-1-*.whl
    exits 0 elfisolate $command --private 'libplain*' --library-path plain --in-place $command/x-1-*.whl
    says 'no licence was found for its copy of libplain.so.1'
    unzip -q $command/x-1-*.whl -d $command/w
    info=$command/w/x-1.dist-info
    manifests verify-record $info
    same 2 "$(count -e sboms/ -e licenses/ $info/RECORD)"
    prints 'do as you like' cat $info/licenses/dep/COPYING
    exits 0 cat $info/sboms/elfisolate.cdx.json
    json_is '[.bomFormat, .components[].name]' '["CycloneDX","dep","libplain.so.1"]'
    json_is '.components[0] | [.purl, .licenses[0].license.name]' '["pkg:conda/dep@1","MIT"]'
    json_is '.components[0].hashes[0].content' "$(sha256sum < dep/lib/libdep.so.1 | cut -c-64)"

    strip $command/w/lib/*
    exits 0 elfisolate inspect --json $command/w
    json_is '[.files[].absorbed[] | .name, .package]' '["libdep.so.1","pkg:conda/dep@1","libplain.so.1",null]'
    json_is '[.files[].absorbed[]][0].build_id' "$id"

    exits 0 "${edit[@]}" --library-path dep/lib top-1-0.conda -o $command/
    unzip -q $command/top-1-0.conda -d $command/c
    prints 'do as you like' tar xOf $command/c/info-*.zst info/licenses/dep/COPYING
done
