#!/usr/bin/env bash
# In a copy and in place. Only root can give the file another owner.
source "$(dirname "$0")/../prelude.sh"
need setfattr

facts() {
    stat -c '%a %u %g' "$1"
    getfattr --only-values -n user.mark "$1"
}

kinds libx.so 1
[ $EUID != 0 ] || chown 77:78 libx.so
chmod 2750 libx.so
setfattr -n user.mark -v kept libx.so
before=$(facts libx.so)

elfisolate hide --all libx.so
prints "$before" facts isolated/libx.so
elfisolate hide --all --in-place libx.so
prints "$before" facts libx.so
