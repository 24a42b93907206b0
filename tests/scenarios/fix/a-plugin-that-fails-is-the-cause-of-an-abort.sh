#!/usr/bin/env bash
# A toolkit tries a configuration file and a faster plugin, and aborts without the loader's words, as Qt does.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

toolkit() {
    clib "$1" '#include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        int state;
        void *own(void) { return &state; }
        int api(const char *fast, const char *plugin) {
            fopen("site/gui/logging.ini", "r");
            void *handle = dlopen(fast, RTLD_NOW) ?: dlopen(plugin, RTLD_NOW);
            void *(*host)(void) = handle ? dlsym(handle, "host") : 0;
            if (!host || host() != &state) fputs("no platform could be initialized\n", stderr), abort();
            return 0;
        }' -ldl
}
plugin() { clib "$1" 'void *own(void); void *host(void) { return own(); }' -Wl,--no-as-needed,-rpath,"$ORIGIN" "${@:2}"; }
toolkit site/gui/libKit.so.5
toolkit site/vision/libKit-0123abcd.so.5
giver build/libcursor.so.0 f 1
plugin site/gui/libsound.so site/gui/libKit.so.5
plugin site/gui/libx11.so site/gui/libKit.so.5 build/libcursor.so.0
plugin site/vision/libx11.so site/vision/libKit-0123abcd.so.5
package gui LOCAL libKit.so.5
package vision LOCAL
job=(python3 -c 'import gui, os, sys; path = os.path.abspath(sys.argv[1]).encode(); gui.lib.api(path + b".avx2", path)')
exits 0 "${job[@]}" site/gui/libsound.so

exits 134 "${job[@]}" site/gui/libx11.so
refuses 1 elfisolate fix --run -- "${job[@]}" site/gui/libx11.so
says 'libx11.so needs libcursor.so.0, which is not found'
lacks avx2 logging.ini

exits 134 "${job[@]}" site/vision/libx11.so
refuses 1 elfisolate fix --run -- "${job[@]}" site/vision/libx11.so
says 'opens the plugin site/vision/libx11.so, which is linked to another copy' 'a build of vision without'
lacks logging.ini
