#!/usr/bin/env bash
# A package needs zlib and has another linked in, so the first one's own calls go there, whoever uses it later.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

zlib() {
    echo "static int *volatile nowhere;
        int inflateReset2(int *state) { return *state == $1 ? 0 : *nowhere; }
        int inflate(void) { return 0; }
        int inflateInit2_(void) { int state = $1; return inflateReset2(&state); }"
}
clib system/libz.so.1 "$(zlib 1)" -Wl,-z,now
clib site/learn/liblearn.so "$(zlib 2)" -Wl,--no-as-needed,-rpath,"$PWD/system" system/libz.so.1
package learn LOCAL liblearn.so
clib site/clip/libclip.so 'int inflateInit2_(void); int api(void) { return inflateInit2_() + 1; }' \
    system/libz.so.1 -Wl,-rpath,"$PWD/system"
package clip LOCAL libclip.so

exits 0 python3 -S -c 'import clip, learn; clip.lib.api()'
job=(python3 -S -c 'import learn, clip; clip.lib.api()')
exits 139 "${job[@]}"
exits 0 elfisolate fix --run -- "${job[@]}"
says 'liblearn.so captures'
lazy_and_eager '' "${job[@]}"
records_are_right
