#!/usr/bin/env bash
# glibc opens libgcc_s by name to end a thread, so a private C++ runtime must use that one too.
source "$(dirname "$0")/../prelude.sh"

opener
cxxlib libuser.so -xc++ - <<< '#include <pthread.h>
    static int ended; struct Guard { ~Guard() { ended = 7; } };
    static void *work(void *) { Guard guard; pthread_exit(0); }
    extern "C" int api() { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); return ended; }'
refuses 1 elfisolate hide --private 'libstdc++*' --private 'libgcc_s*' libuser.so
says 'cannot have a private libgcc_s.so.1'
exits 0 elfisolate hide --private 'libstdc++*' libuser.so
says 'needs: libstdc++.so.6 ->'
lazy_and_eager 7 ./opener local=isolated/libuser.so api
