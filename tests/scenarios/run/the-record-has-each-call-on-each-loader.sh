#!/usr/bin/env bash
# Callers, flags, answers, failures and crashes, from glibc 2.17 to 2.41 and on musl.
source "$(dirname "$0")/../prelude.sh"
need musl-gcc python3

recorded() {
    elfisolate --internal-keep-record record.json 60 "$@" > /dev/null 2>&1
    exits 0 python3 "$T/record/show.py" record.json
}

# on_loader LINKER-FLAG...
on_loader() {
    clib sub/libdep.so '__thread int slot; int f(void) { return 1; } int crash(int *p) { return *p; }'
    clib sub/libplugin.so 'int crash(int *); int api(void) { return crash(0) + 1; }' sub/libdep.so -Wl,-rpath,"$ORIGIN"
    giver libgone.so g 1
    taker libbroken.so 'g()' libgone.so
    program refused 'int g(void); int main(void) { return g(); }' libgone.so "$@"
    rm libgone.so
    # Only the real caller's RUNPATH finds the plugin.
    clib libhost.so '#include <dlfcn.h>
        void *load(void) { return dlopen("libplugin.so", RTLD_LAZY | RTLD_GLOBAL); }' -Wl,-rpath,"$ORIGIN/sub" -ldl
    program app '#define _GNU_SOURCE
        #include <dlfcn.h>
        void *load(void);
        int main(int count, char **words) {
            void *plugin = load();
            if (!dlopen("./libbroken.so", RTLD_NOW)) dlerror();
            dlsym(plugin, "f"), dlsym(plugin, "slot"), dlsym(RTLD_DEFAULT, "absent"), dlsym(RTLD_NEXT, "load");
            return count > 1 ? ((int (*)(void))dlsym(plugin, "api"))() : dlclose(plugin);
        }' libhost.so -Wl,-rpath,"$ORIGIN" -Wl,-rpath,"$ORIGIN/sub" -ldl "$@"
    recorded ./refused
    says 'start refused Failed'
    recorded ./app crash
    says 'crash 11 libdep.so under libplugin.so app'
    recorded ./app
    says 'open libhost.so libplugin.so global [libplugin.so libdep.so] Succeeded' 'open app ./libbroken.so now' libgone.so \
        'lookup app libplugin.so f libdep.so' 'lookup app libplugin.so slot libdep.so' \
        'lookup app Default absent -' 'lookup app Next load libhost.so'
}

CC=musl-gcc on_loader
lacks unloaded
on_loader
says 'unloaded libplugin.so libdep.so' 'missing=libgone.so'
fetch NEW new-loaders
newest=$NEW/usr/lib/x86_64-linux-gnu
on_loader -Wl,-I,"$newest/ld-linux-x86-64.so.2" -Wl,-rpath,"$newest"
says 'unloaded libplugin.so libdep.so' 'missing=libgone.so'
for version in 2.17 2.28; do
    fetch GLIBC glibc-$version
    sysroot=$GLIBC/env/x86_64-conda-linux-gnu/sysroot
    CC="gcc --sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/usr/lib64 -L$sysroot/lib64" \
        on_loader -Wl,-I,"$sysroot/lib64/ld-linux-x86-64.so.2" -Wl,--disable-new-dtags,-rpath,"$sysroot/lib64"
    says 'unloaded libplugin.so libdep.so'
done

# No thread slips past a breakpoint while another is at it.
program threads '#include <dlfcn.h>
    #include <pthread.h>
    void *work(void *handle) { for (int i = 0; i < 500; i++) dlsym(handle, "cos"); return 0; }
    int main(void) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++) pthread_create(threads + i, 0, work, dlopen("libm.so.6", RTLD_NOW));
        for (int i = 0; i < 8; i++) pthread_join(threads[i], 0);
    }' -ldl -pthread
recorded ./threads
same 4000 "$(count -x 'lookup threads libm.so.6 cos libm.so.6' "$STDOUT")"
