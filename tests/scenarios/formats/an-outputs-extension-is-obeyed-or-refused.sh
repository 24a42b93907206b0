#!/usr/bin/env bash
# No output has a name that promises another format than it has.
source "$(dirname "$0")/../prelude.sh"
need zip unzip zstd xz bzip2

giver p/liba.so f 1
tar czf p.tgz p
zip -qr p.zip p
edit=(elfisolate set-runpath --add /x)
for tool in gzip:tar.gz zstd:tzst xz:TAR.XZ bzip2:tbz2; do
    exits 0 "${edit[@]}" p.tgz -o "out.${tool#*:}"
    same p/liba.so "$("${tool%:*}" -d < "out.${tool#*:}" | tar t | tail -1)"
done
for name in out.zip out.whl out.deb out.conda out.tar.lz4 out.7z; do
    refuses 2 "${edit[@]}" p.tgz -o $name
    says 'the input is a tarball'
done
for input in p p/liba.so p.zip; do
    refuses 2 "${edit[@]}" $input -o other.tar.gz
done
refuses 2 "${edit[@]}" p.zip -o other.whl
