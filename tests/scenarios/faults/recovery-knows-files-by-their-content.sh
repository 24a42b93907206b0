#!/usr/bin/env bash
# After a kill, cp writes a new build into the old inodes, or the whole tree is copied to new ones.
source "$(dirname "$0")/../prelude.sh"
need strace

opener
shared_llvm old 1
shared_user old a
shared_llvm new 2
shared_user new a
edit=(elfisolate hide --origin llvm --tag x --in-place t)
killed_at() {
    rm -rf t
    cp -a old t
    run strace -f -o /dev/null -e trace=/^rename -e inject=/^rename:signal=KILL:when="$1" "${edit[@]}"
    [ "$STATUS" != 0 ]
}
cp -a old t
"${edit[@]}"
mv t whole

for ((n = 1; ; n++)); do
    killed_at $n || break
    cp -a t copy
    cp new/* t
    "${edit[@]}"
    prints 2 ./opener local=t/liba.so a_version

    rm -r t
    mv copy t
    "${edit[@]}"
    diff -r t whole
done
[ $n -gt 3 ]

# A stage of version 1, whose journal has inodes: liba.so is replaced, and the rest is still to come.
stage_1() {
    local stage=t/.elfisolate-12345678
    rm -r t
    cp -a old t
    mkdir -p $stage/new
    cp whole/* $stage/new
    printf '%s\0' "$PWD/$stage" "$(stat -c %i $stage/new/liba.so)" liba.so '' libLLVM.so.1 > $stage/journal
    ln t/liba.so $stage/old-0
    mv $stage/new/liba.so t
}
stage_1
exits 0 "${edit[@]}"
says 'restored first'
diff -r t whole
stage_1
sleep 0.1
cp -p new/* t
"${edit[@]}"
prints 2 ./opener local=t/liba.so a_version
