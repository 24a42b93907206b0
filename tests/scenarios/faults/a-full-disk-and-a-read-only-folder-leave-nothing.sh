#!/usr/bin/env bash
# A limit on file size stands in for the full disk.
source "$(dirname "$0")/../prelude.sh"
need setpriv

kinds libx.so 1
refuses 2 prlimit --fsize=4096 elfisolate hide --all libx.so
says libx.so 'free some space'

# Root may write anywhere, so it becomes nobody, who needs a way to the tool and to this folder.
unprivileged=()
[ $EUID != 0 ] || unprivileged=(setpriv --reuid 65534 --regid 65534 --clear-groups)
cp "$ELFISOLATE" tool
chmod 755 . ..
mkdir -m 555 locked
refuses 2 "${unprivileged[@]}" ./tool hide --all libx.so -o locked
says locked permission
