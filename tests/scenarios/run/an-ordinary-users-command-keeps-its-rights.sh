#!/usr/bin/env bash
# A tracer that is not root costs a set-ID program its rights, and cannot reach a process that hides its memory.
source "$(dirname "$0")/../prelude.sh"
need setpriv

program agent '#include <dlfcn.h>
    #include <sys/prctl.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(void) {
        int status;
        prctl(PR_SET_DUMPABLE, 0);
        return fork() ? wait(&status) < 0 || status : !dlopen("libm.so.6", RTLD_NOW);
    }' -ldl
cp "$ELFISOLATE" tool
as_user=(env)
if [ "$(id -u)" = 0 ]; then
    as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups env TMPDIR=/tmp)
    chmod 755 . ..
    install -o 65533 -m 4755 "$(command -v id)" set-id
    prints 65533 "${as_user[@]}" ./set-id -u
    exits 0 "${as_user[@]}" ./tool check --run -- sh -c './set-id -u'
    says 65533 'is set-ID'
fi
exits 0 "${as_user[@]}" ./tool check --strict --run -- ./agent
says 'the command succeeded'
