#!/usr/bin/env bash
# libb calls liba without needing it. glibc ends liba first in a linked program, and libb first after dlopen.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_machines.sh"

ends() { echo "int putchar(int); __attribute__((destructor)) static void end(void) { putchar('$1'); }"; }

trial() {
    local folder how
    clib before/liba.so "$(ends a) int a(void) { return 1; }"
    clib before/libb.so "$(ends b) int a(void); int b(void) { return a(); }"
    clib before/libtop.so "$(ends t) int b(void); int top(void) { return b(); }" \
        -Wl,--no-as-needed before/liba.so before/libb.so -Wl,-rpath,"$ORIGIN"
    program before/linked 'int top(void); int main(void) { return !top(); }' before/libtop.so -Wl,-rpath,"$ORIGIN"
    program before/opened '#include <dlfcn.h>
        #include <pthread.h>
        static void *use(void *closes) { void *top = dlopen("libtop.so", RTLD_LAZY);
            ((int (*)(void))dlsym(top, "top"))(); if (closes) dlclose(top); return 0; }
        __attribute__((constructor)) static void early(int n, char **v) { if (*v[1] == 99) use(0); }
        int main(int n, char **v) { pthread_t thread;
            if (*v[1] == 116) pthread_create(&thread, 0, use, v), pthread_join(thread, 0);
            else use(*v[1] == 100 ? v : 0); }' -pthread -Wl,-rpath,"$ORIGIN"
    exits 0 elfisolate fuse --private liba.so --private libb.so --into libtop.so before -o after
    rm after/lib[ab].so
    lint_fused after/libtop.so before/lib*
    cp -r after stripped
    $STRIP stripped/libtop.so
    for folder in before after stripped; do
        lazy_and_eager tab "${RUN[@]}" $folder/linked
        for how in exit dlclose thread constructor; do
            lazy_and_eager tba "${RUN[@]}" $folder/opened $how
        done
    done
}
on_both_machines trial
