#!/usr/bin/env bash
# A frozen application sets LD_LIBRARY_PATH for itself, and so for the system's programs that it starts.
source "$(dirname "$0")/../prelude.sh"

name=$(dynamic NEEDED "$(type -P bash)" | grep tinfo) || skip 'bash needs no libtinfo'
mkdir -p app/lib
cp "$(ldd "$(type -P bash)" | awk '/tinfo/ { print $3 }')" "app/lib/$name"
program app/job '#include <stdlib.h>
#include <unistd.h>
int main(int n, char **words) { setenv("LD_LIBRARY_PATH", words[1], 1); return execlp("bash", "bash", "-c", "exit 3", NULL); }'

refuses 1 elfisolate fix --run -- app/job "$PWD/app/lib"
says 'job sets LD_LIBRARY_PATH' "bash loads app/lib/$name"
refuses 1 elfisolate fix --run -- app/job "$PWD/app"
says 'a reason of its own'
