#!/usr/bin/env bash
# The newer calls still go to the newer zlib. A third file has "inflate" among its strings, for a filter.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

state='static int state; int inflateInit_(void) { return state = 1; } int inflate(void) { return state; }'
clib site/video/libz-0123abcd.so.1 "$state"
clib site/video/libfilter.so '#include <dlfcn.h>
    void *filter(void *handle, const char *name) { return name ? dlsym(handle, name) : "inflate"; }' -ldl
clib site/video/libvideo.so 'int inflateInit_(void); int video(void) { return inflateInit_(); }' \
    -Wl,--no-as-needed,-rpath,"$ORIGIN" site/video/lib{z-*,filter.so}
package video GLOBAL libvideo.so
clib site/image/libz-4567cdef.so.1 "$state int inflateReset2(void) { return ++state; }"
clib site/image/libimage.so 'int inflateInit_(void), inflateReset2(void), inflate(void);
    int api(void) { inflateInit_(); inflateReset2(); return inflate(); }' site/image/libz-* -Wl,-rpath,"$ORIGIN"
package image LOCAL libimage.so

prints 2 python3 -c 'import image; print(image.lib.api())'
job=(python3 -c 'import video, image; assert image.lib.api() == 2')
exits 1 "${job[@]}"
# The cure's recipe overrules that string too.
exits 0 elfisolate fix --print-recipe --run -- "${job[@]}"
cp "$STDOUT" elfisolate.toml
cp -a site unedited
exits 0 elfisolate apply --in-place site
lazy_and_eager '' "${job[@]}"
rm -r site
mv unedited site

exits 0 elfisolate fix --run -- "${job[@]}"
says 'libz-0123abcd.so.1 captures'
lazy_and_eager '' "${job[@]}"
records_are_right
