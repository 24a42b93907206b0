#!/usr/bin/env bash
# Programs open, close, fork and exec at random. A fault is reported if, and only if, a call went astray.
source "$(dirname "$0")/../prelude.sh"
slow

for n in 0 1 2; do
    keep=()
    [ $n != 2 ] || keep=("-Wl,-z,nodelete")
    clib libcore$n.so "int helper(void) { return $n; } int core$n(void) { return helper(); }" "${keep[@]}"
    clib lib$n.so "int core$n(void); int run(void) { return core$n(); }" libcore$n.so -Wl,-rpath,"$ORIGIN" \
        -Wl,--version-script=<(echo '{ global: run; local: *; };')
done
# A step is a letter and a library's number. A child takes the steps up to its "w", and the parent those after.
program steps '#define _GNU_SOURCE
    #include <dlfcn.h>
    #include <fcntl.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(int count, char **steps) {
        void *handles[3] = {0};
        for (int i = 1; i < count; i++) {
            char kind = steps[i][0], path[20];
            int n = steps[i][1] - 48, flags = RTLD_NOW | (kind == 103) * RTLD_GLOBAL | (kind == 100) * RTLD_DEEPBIND;
            sprintf(path, "./lib%d.so", n);
            if (kind == "c"[0]) { if (handles[n]) dlclose(handles[n]); handles[n] = 0; }
            else if (kind == "e"[0]) { steps[i] = steps[0]; execv(steps[0], steps + i); }
            else if (kind == "w"[0]) return 0;
            else if (kind == "f"[0]) {
                if (!fork()) continue;
                wait(0);
                for (int depth = 1; depth && ++i < count;) depth += (steps[i][0] == "f"[0]) - (steps[i][0] == "w"[0]);
            } else {
                handles[n] = kind == "n"[0] ? dlmopen(LM_ID_NEWLM, path, flags) : dlopen(path, flags);
                if (handles[n] && ((int (*)(void))dlsym(handles[n], "run"))() != n) creat("astray", 0600);
            }
        }
    }' -ldl

RANDOM=${ELFISOLATE_SEED:-1}
kinds=gggllldnccccffwe
verdicts=''
for ((trial = 0; trial < ${PROPTEST_CASES:-60}; trial++)); do
    steps=()
    for _ in {1..7}; do steps+=("${kinds:RANDOM % ${#kinds}:1}$((RANDOM % 3))"); done
    rm -f astray
    ./steps "${steps[@]}"
    shown=0
    [ ! -e astray ] || shown=1
    exits $shown elfisolate check --run -- ./steps "${steps[@]}"
    verdicts+=$shown
done
[[ $verdicts = *0* && $verdicts = *1* ]]
