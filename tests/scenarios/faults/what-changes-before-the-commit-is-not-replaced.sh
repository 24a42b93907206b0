#!/usr/bin/env bash
# Another program writes an archive, a manifest or a development file while an edit of it is staged.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_installers.sh"
need strace

# meanwhile FILE ARGUMENT...   FILE grows while the edit syncs what it has staged.
meanwhile() {
    local edit
    rm -f log
    strace -f -o log -e trace=fsync -e inject=fsync:delay_exit=1000000:when=1 elfisolate "${@:2}" --in-place &
    edit=$!
    until grep -qs fsync log; do
        kill -0 $edit
        sleep 0.01
    done
    echo >> "$1"
    cp "$1" expected
    wait $edit
}
is_kept() {
    exits 2 meanwhile "$@"
    says "$1" 'changed while'
    cmp "$1" expected
}

giver w/p/libp.so.1 f 1
echo 'set(P "libp.so.1")' > w/p/p.cmake
zips pack w p-1-py3-none-any.whl plain
tar cf p.tar w
is_kept p-1-py3-none-any.whl set-runpath --add /x p-1-py3-none-any.whl
is_kept p.tar set-runpath --add /x p.tar
is_kept w/p-1.dist-info/RECORD set-runpath --add /x w/p/libp.so.1
is_kept w/p/p.cmake set-soname --suffix x w
is_kept w/p/p.cmake set-soname --suffix x w/p/libp.so.1
prints '' dynamic RUNPATH w/p/libp.so.1
