#!/usr/bin/env bash
# As in GStreamer, sox and Graphviz: `lib*.so` in a folder below the libraries, with an entry that is named after the file.
source "$(dirname "$0")/_fixtures.sh"

UP=-Wl,-rpath,$ORIGIN/..
tree() {
    fresh
    clib t/lib/libstate.so 'static int calls; int next(void) { return ++calls; }'
    seeker t/lib/libacmehost.so 'int run(const char *folder, char letter) {
        char name[] = {108, 105, 98, 97, 99, 109, 101, letter, 0}, path[99];
        sprintf(path, "%s/%s.so", folder, name); return call_in(path, name); }'
    for name in a b; do
        clib t/lib/acme-1.0/libacme$name.so "int next(void); int libacme$name(void) { return next(); }" \
            -Wl,--no-as-needed t/lib/lib{state,acmehost}.so "$UP"
    done
    printer t/bin/main "({ int run(const char *, char); run(argv[1], 'a'); run(argv[1], 'b'); })" t/lib/libacmehost.so "$UP/lib"
    # It links to one of them, as dot_builtins does.
    printer t/bin/builtin '({ int libacmea(void); libacmea(); })' t/lib/acme-1.0/libacmea.so "$UP/lib/acme-1.0" -Wl,-rpath-link,t/lib
    prints 2 t/bin/main t/lib/acme-1.0
}
works() {
    lazy_and_eager 2 out/bin/main out/lib/acme-1.0
    lazy_and_eager 1 out/bin/builtin
}

tree
exits 0 elfisolate set-soname --suffix x t -o out
works
same 'acme-1.0 libacmehost-x.so libstate-x.so' "$(cd out/lib && echo *)"

tree
exits 0 elfisolate hide --private 'libacme*' t -o out
works

# A folder's name excludes it at any depth.
tree
exits 0 elfisolate set-runpath --add /extra --exclude acme-1.0 t -o out
diff -r t/lib/acme-1.0 out/lib/acme-1.0

# Their host opens both, so neither may have a state of its own.
tree
refuses 1 elfisolate fuse --private libstate.so --into libacmeb.so t -o out
says 'two of it'
exits 0 elfisolate fuse --private libstate.so --into libacmeb.so t -o out --force
prints 1 out/bin/main out/lib/acme-1.0

# Nothing could find this one by its SONAME, so whoever opens it has its file's name.
fresh
giver t/data/libsound.so.1 api 7
mv t/data/libsound.so.1 t/data/libsound_x.so
exits 0 elfisolate set-soname --suffix new t -o out
same libsound-new.so.1 "$(dynamic SONAME out/data/libsound_x.so)"

# OpenSSL and threadpoolctl look these up.
fresh
clib legacy.so 'int OSSL_provider_init(void) { return 1; } int OSSL_idle(void) { return 1; }'
exits 0 elfisolate hide --origin openssl legacy.so -o out/
same OSSL_provider_init "$(exports out/legacy.so)"
clib libopenblas.so 'int openblas_get_num_threads64_(void) { return 1; } int f(void) { return 1; } int idle;'
taker libuser.so 'f()' libopenblas.so "$HERE"
exits 0 elfisolate hide --private libopenblas.so libuser.so -o out/
same openblas_get_num_threads64_ "$(exports out/libopenblas-*.so | grep -v '^f[.]')"

# ALSA takes a function's name from its settings, and puts that of its version mark together.
fresh
seeker t/libasound.so.2 'int _snd_pcm_plug_open(void) { return 7; } char __snd_pcm_plug_open_dlsym_pcm_001; int snd_idle;
    int snd_pcm_open(const char *name) {
        char mark[99] = "_"; strcat(strcat(mark, name), "_dlsym_pcm_001");
        return dlsym(RTLD_DEFAULT, mark) ? call(dlsym(RTLD_DEFAULT, name)) : -2;
    }'
printer t/main '({ int snd_pcm_open(const char *); snd_pcm_open(argv[1]); })' t/libasound.so.2 "$HERE"
exits 0 elfisolate hide --private 'libasound*' t -o out
lazy_and_eager 7 out/main _snd_pcm_plug_open
same 0 "$(exports out/libasound-*.so.2 | count snd_idle)"

# A package may hold plugins alone.
fresh
giver t/lib/libacme.so.1 f 1
giver t/lib/libacme-1/libwav.so f 1
exits 0 elfisolate set-soname --suffix x t -o out
same libwav.so "$(ls out/lib/libacme-1)"

# One that needs no host is still a plugin, though a program links to it.
fresh
giver t/lib/libacme.so.1 f 1
giver t/lib/acme/libpng.so f 1
giver t/lib/acme/libwebp.so.6 webp_LTX_library 7
printer t/bin/main '({ int webp_LTX_library(void); webp_LTX_library(); })' t/lib/acme/libwebp.so.6 "$UP/lib/acme"
exits 0 elfisolate set-soname --suffix x t -o out
same 'libpng.so libwebp.so.6' "$(cd out/lib/acme && echo *)"

# Tcl, SQLite and libltdl make the entry's name of the file's, so both stay.
while read -r file entry; do
    fresh
    clib "t/$file" "int Tcl_Eval(void); int $entry(void) { return Tcl_Eval(); } int Other_Init, sqlite3_os_init;"
    giver t/libplain.so f 1
    exits 0 elfisolate hide --all --soname-suffix x t -o out
    same "$entry" "$(exports "out/$file")"
done << 'END'
libtcltls.so Tls_Init
mod_acme2.so sqlite3_modacme_init
libacme.so.1 sqlite3_acme_init
libgvplugin_core.so.6 gvplugin_core_LTX_library
END
