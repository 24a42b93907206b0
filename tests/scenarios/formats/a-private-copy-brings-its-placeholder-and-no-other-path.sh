#!/usr/bin/env bash
# libdep holds its prefix. From its unpacked package that is a placeholder, which the installer must go on replacing.
# From a prefix it is a path of this machine.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need micromamba zip zstd bzip2

opener
placeholder=/$(printf 'placehold_%.0s' {1..25})
echo "char dep_where[] = \"$placeholder/share\";" > where.c
payload p/lib where.c -Wl,-rpath,"$ORIGIN"
mkdir dep
mv outside dep/lib
manifests write-conda dep dep "$placeholder"
manifests write-conda p top
pack_conda dep dep-1-0
pack_conda p top-1-0
conda_install host "$PWD/dep-1-0.conda"

for command in hide fuse; do
    edit=(elfisolate "$command" --private 'libdep*' top-1-0.conda -o "$command/")
    refuses 1 "${edit[@]}" --library-path host/lib
    says "the build machine's path $PWD/host"
    exits 0 "${edit[@]}" --library-path host/lib --force
    says warning: "path $PWD/host"

    exits 0 "${edit[@]}" --library-path dep/lib
    says 'it now depends on dep >=1'
    conda_install env "$PWD/$command/top-1-0.conda"
    prints 7 ./opener global=dep/lib/libmore.so.1 local=env/lib/libtop.so.1 top
    grep -rq "$PWD/env/share" env/lib
    fails grep -r placehold_ env/lib
    rm -r env
done
