#!/usr/bin/env bash
# A version need names its library. One that names a library that is not loaded stops the loader.
source "$(dirname "$0")/../prelude.sh"
need eu-strip llvm-strip

opener
echo 'V { *; };' > script
giver lib1.so f 1 -Wl,--version-script=script
giver lib2.so f 2 -Wl,--version-script=script
clib libuser.so 'int f(void); int g(void) { return f(); }' -nostdlib lib1.so -Wl,-rpath,"$ORIGIN"

elfisolate set-needed --replace lib1.so=lib2.so libuser.so -o replaced.so
lazy_and_eager 2 ./opener local=./replaced.so g

elfisolate set-needed --remove lib1.so libuser.so -o removed.so
lint libuser.so removed.so
for stripper in true strip eu-strip llvm-strip; do
    cp removed.so x.so
    $stripper x.so
    lazy_and_eager 2 ./opener global=./lib2.so local=./x.so g
done
