#!/usr/bin/env bash
# Each command line gives the output, the exit status and the dynamic entries that patchelf itself gives.
source "$(dirname "$0")/../prelude.sh"
fetch TOOLS tools

build() { gcc -DID=1 "$T/kinds/kinds.c" -Wl,--no-as-needed -lm "$@"; }

# observe TOOL INPUT ARGUMENT...
observe() {
    rm -f other
    cp "$2" x
    "$1" "${@:3}" x 2> /dev/null || echo "failed $?"
    for file in x other; do
        for tag in SONAME NEEDED RPATH RUNPATH; do
            echo "$file $tag"
            dynamic $tag $file 2> /dev/null || true
        done
    done
}

agree() {
    for input in plain rpath program text; do
        prints "$(observe "$TOOLS/env/bin/patchelf" $input "$@")" observe ./patchelf $input "$@"
    done
}

ln -s "$ELFISOLATE" patchelf
build -shared -fPIC -o plain
build -shared -fPIC -o rpath -Wl,-soname,libs.so,--disable-new-dtags,-rpath,/r
build -no-pie "$T/kinds/program.c" -o program -Wl,-rpath,/r
echo text > text

agree --print-rpath
agree --print-soname
agree --print-needed --print-rpath --print-soname
agree --set-rpath /r
agree --set-rpath ''
agree --force-rpath --set-rpath "$ORIGIN/a:b"
agree --add-rpath /q --add-rpath /r
agree --add-rpath /q --force-rpath
agree --remove-rpath
agree --set-rpath /a --remove-rpath
agree --set-rpath /a --add-rpath /b
agree --force-rpath
agree --set-rpath /a --print-rpath
agree --set-soname libnew.so.1 --page-size 65536
agree --page-size 0
agree --add-needed z --add-needed a --add-needed libm.so.6
agree --replace-needed libm.so.6 a --replace-needed a b
agree --remove-needed libm.so.6 --remove-needed none --add-needed libm.so.6
agree --set-rpath /a --output other
