#!/usr/bin/env bash
# conda installs only what paths.json lists. It is right in both archives, in an unpacked package and in a prefix.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need micromamba zip unzip zstd bzip2

opener
payload p/lib
placeholder=/$(printf 'placehold_%.0s' {1..25})
clib p/lib/libwhere.so.1 "char where[] = \"$placeholder/share\";"
manifests write-conda p top "$placeholder"
pack_conda p top-1-0
hide=(elfisolate hide --private 'libdep*' --tag own --library-path outside --depends libmore.so.1=)

for package in top-1-0.{conda,tar.bz2}; do
    exits 0 "${hide[@]}" "$package" --json
    json_is '.packages[0] | [.form, .gains[].library]' '["conda","libmore.so.1"]'
    exits 0 elfisolate set-soname --suffix x --only 'libwhere*' --in-place "isolated/$package"
    conda_install env "$PWD/isolated/$package"
    prints 7 ./opener global=outside/libmore.so.1 local=env/lib/libtop.so.1 top
    grep -q "$PWD/env/share" env/lib/libwhere-x.so.1
    rm -r env
done

exits 0 "${hide[@]}" p
no_warnings
manifests verify-conda isolated/p
# The way from the package to outside/ exists only on this machine.
prints "$ORIGIN" dynamic RUNPATH isolated/p/lib/libtop.so.1.0
prints "$ORIGIN" dynamic RPATH isolated/p/lib/libdep-own.so.1

# conda finds the parts of a .conda by the file's name.
exits 0 "${hide[@]}" top-1-0.conda -o top-1-1.conda
prints $'metadata.json\npkg-top-1-1.tar.zst\ninfo-top-1-1.tar.zst' unzip -Z1 top-1-1.conda
refuses 2 "${hide[@]}" top-1-0.conda -o top-1-0.tar.gz
head -c 2000 top-1-0.conda > cut.conda
refuses 2 "${hide[@]}" cut.conda
says 'cannot read it as a conda package'

conda_install env "$PWD/top-1-0.conda"
exits 0 "${hide[@]}" --in-place env/lib/libtop.so.1
same 'lib/libdep-own.so.1 lib/libtop.so.1 lib/libtop.so.1.0 lib/libwhere.so.1' \
    "$(manifests verify-prefix env top | LC_ALL=C sort | xargs)"
HOME=$PWD MAMBA_ROOT_PREFIX=$PWD/root micromamba remove -qy --no-rc --offline -p "$PWD/env" top
test ! -e env/lib/libdep-own.so.1
