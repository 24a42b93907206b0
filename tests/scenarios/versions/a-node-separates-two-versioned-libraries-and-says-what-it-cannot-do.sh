#!/usr/bin/env bash
# A new node ends the clash with a versioned rival. Both of its warnings come true.
source "$(dirname "$0")/../prelude.sh"

opener
echo 'OLD { *; };' > script
kinds lib1.so 1 -Wl,--version-script=script
kinds lib2.so 2 -Wl,--version-script=script
kinds libplain.so 3
prints -1 ./opener global=./lib2.so local=./lib1.so probe

exits 0 elfisolate add-version --node NEW_1.0 --all lib1.so
says unversioned "\`elfisolate hide\` is the full cure" OLD 'will no longer load'
lint lib1.so isolated/lib1.so
lazy_and_eager 1 ./opener global=./lib2.so local=isolated/lib1.so probe

# An unversioned rival still wins.
prints -1 ./opener global=./libplain.so local=isolated/lib1.so probe

# A program that was linked to the old node no longer loads.
gcc "$T/kinds/program.c" lib1.so -o old
exits 1 env LD_LIBRARY_PATH=isolated ./old
says "version \`OLD' not found"
