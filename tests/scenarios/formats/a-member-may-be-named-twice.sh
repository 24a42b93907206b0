#!/usr/bin/env bash
# GNU tar stores a file that is named twice as a link to itself, and a symbolic link twice.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"

chain p
tar cf twice.tar p/libdep* p
exits 0 elfisolate set-soname --suffix x p twice.tar
mkdir unpacked
tar xf isolated/twice.tar -C unpacked
diff -r --no-dereference {isolated,unpacked}/p

# Its volume label is a header with blank fields.
tar cf labelled -V /label p
exits 0 elfisolate set-soname --suffix x labelled
prints /label tar --test-label -f isolated/labelled
tar xf isolated/labelled --one-top-level=again
diff -r --no-dereference {isolated,again}/p

tar rf twice.tar p/libtop.so
refuses 2 elfisolate inspect twice.tar
says 'two members of one name'

gzip -k p/libtop.so
refuses 2 elfisolate inspect p/libtop.so.gz
says 'is no tarball' 'decompress it first'
