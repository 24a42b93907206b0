#!/usr/bin/env bash
# The library that a variable brings in has every symbol, and the program refuses it for its release.
source "$(dirname "$0")/../prelude.sh"

giver app/lib/libcore.so.3 f 30
giver prefix/lib/libcore.so.3 f 32
giver libtrace.so f 0
program app/bin/job 'int f(void); int main(void) { return f() != 30; }' app/lib/libcore.so.3 \
    -Wl,--enable-new-dtags,-rpath,"$ORIGIN/../lib"
exits 0 app/bin/job

export LD_LIBRARY_PATH=/other:$PWD/prefix/lib
fails app/bin/job
refuses 1 elfisolate fix --run -- app/bin/job
says 'LD_LIBRARY_PATH makes the command load prefix/lib/libcore.so.3' 'LD_LIBRARY_PATH=/other app/bin/job'
exits 0 bash -c "$(tail -n 1 "$STDOUT")"
unset LD_LIBRARY_PATH

export LD_PRELOAD=$PWD/libtrace.so
fails app/bin/job
refuses 1 elfisolate fix --run -- app/bin/job
says 'LD_PRELOAD makes the command load libtrace.so'
exits 0 bash -c "$(tail -n 1 "$STDOUT")"

refuses 1 elfisolate fix --run -- false
says 'a reason of its own'
