#!/usr/bin/env bash
# Under RTLD_DEEPBIND a library reads libc's `environ`, which is null since the program has a copy of it.
source "$(dirname "$0")/../prelude.sh"

clib libteam.so 'extern char **environ; char *first;
__attribute__((constructor)) static void start(void) { first = environ[0]; }'
clib libbroken.so '__attribute__((constructor)) static void start(void) { *(volatile int *)8 = 1; }'
cat > host.c <<'END'
#include <dlfcn.h>
extern char **environ;
int main(int count, char **words) { return !environ || !dlopen(words[count - 1], RTLD_NOW | RTLD_DEEPBIND); }
END
cc -no-pie -fno-pic host.c -o host -ldl

refuses 1 elfisolate fix --run -- ./host ./libteam.so
says 'libteam.so is opened with RTLD_DEEPBIND' 'environ' 'LD_PRELOAD='
refuses 1 elfisolate fix --run -- ./host ./libbroken.so
says 'it crashed in a call to libbroken.so'
