#!/usr/bin/env bash
# No member may lead out of the folder that it is unpacked in, or fill the disk.
source "$(dirname "$0")/../prelude.sh"
need python3 zstd

kinds libx.so 1
python3 - <<'EOF'
import io, tarfile, zipfile
from tarfile import LNKTYPE, REGTYPE, SYMTYPE

library = open("libx.so", "rb").read()

def tar(name, *members):
    with tarfile.open(name, "w") as archive:
        for path, kind, link in members:
            info = tarfile.TarInfo(path)
            info.type, info.linkname, info.size = kind, link, 0 if link else len(library)
            archive.addfile(info, io.BytesIO(library))

tar("up.tar", ("a/../../libx.so", REGTYPE, ""))
tar("absolute.tar", ("/nonexistent/libx.so", REGTYPE, ""))
tar("through.tar", ("link", SYMTYPE, ".."), ("link/libx.so", REGTYPE, ""))
tar("chained.tar", ("a/b", SYMTYPE, ".."), ("c", SYMTYPE, "a/b/.."), ("c/libx.so", REGTYPE, ""))
tar("onto.tar", ("libx.so", SYMTYPE, "../victim"), ("libx.so", REGTYPE, ""))
tar("hard.tar", ("libx.so", LNKTYPE, "../victim"))
with zipfile.ZipFile("up.whl", "w") as wheel:
    wheel.writestr("x-1.dist-info/RECORD", "")
    wheel.writestr("../libx.so", library)
EOF
truncate -s 1200M zeros
tar cf - zeros | zstd -q > bomb.tar.zst
rm zeros
mkdir scratch

for archive in {up,absolute,through,chained,onto,hard}.tar up.whl; do
    refuses 2 env TMPDIR=scratch elfisolate hide --all "$archive"
    says "$archive" escape
done
refuses 2 env TMPDIR=scratch elfisolate hide --all bomb.tar.zst
says 'past the limit'
