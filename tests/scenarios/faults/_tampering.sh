# shellcheck shell=bash
# Kills, full disks and races. strace makes each system call in turn fail, or be the last.
EDIT=(elfisolate hide --origin llvm --in-place x/liba.so y/libb.so x/libLLVM.so.1)

# two_folders   A set in x/ and y/, whose edit renames, adds and removes files. old/ and new/ hold it before and after.
two_folders() {
    shared_llvm x 1
    shared_user x a
    cxxlib y/libb.so -DNAME=b "$T/clash/user.cpp" x/libLLVM.so.1 -Wl,-rpath,"$ORIGIN/../x"
    mkdir old new
    cp -a x y old
    cp -a x y new
    env -C new "${EDIT[@]}"
}

# at_each_call FAULT AFTERWARDS CALL...   Tampers with the first call of a kind, then the second, and so on until
# the edit gets through. The function AFTERWARDS judges each failed attempt.
at_each_call() {
    local call n hits=0
    for call in "${@:3}"; do
        for ((n = 1; ; n++)); do
            rm -rf x y
            cp -a old/* .
            run env RAYON_NUM_THREADS=1 strace -f -o /dev/null -e inject="?$call:$1:when=$n" "${EDIT[@]}"
            [ "$STATUS" != 0 ] || break
            hits=$((hits + 1))
            "$2"
        done
    done
    [ $hits -ge 3 ] || fail "only $hits calls were hit"
}

# while_paused COMMAND...   Holds `hide` on libx.so once it has staged something, runs COMMAND with the process in
# $PAUSED, and returns the status of `hide`.
while_paused() {
    set -m
    strace -D -f -o /dev/null -e inject=pwrite64:delay_exit=700000:when=1 elfisolate hide --all libx.so &
    PAUSED=$!
    until compgen -G '.elfisolate-*/spare-*' > /dev/null; do
        kill -0 $PAUSED
        sleep 0.01
    done
    sleep 0.2
    "$@"
    wait $PAUSED
}
