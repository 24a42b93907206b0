#!/usr/bin/env bash
# zip keeps a name's bytes as they are, and the exact time in an extra field. Its plain time is local, in even seconds.
source "$(dirname "$0")/../prelude.sh"
need zip unzip

listing() { find "$1" -type f -printf '%P %m %T@\n' | LC_ALL=C sort; }

giver p/$'caf\xe9'/liba.so f 1
giver p/grün/libb.so f 1
touch -d '2020-01-01 10:00:01' p/*/*
exits 0 elfisolate set-runpath --add /x p
for level in 0 6; do
    (cd p && TZ=JST-9 zip -qr$level ../$level.zip .)
    exits 0 elfisolate set-runpath --add /x $level.zip
    unzip -q isolated/$level.zip -d $level
    diff -r isolated/p $level
    same "$(listing p)" "$(listing $level)"
done

zip -qr -Z bzip2 other.zip p
refuses 2 elfisolate inspect other.zip
says 'other than deflate'
