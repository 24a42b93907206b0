#!/usr/bin/env bash
# One library asks for an executable stack, and another implies it by having no PT_GNU_STACK.
source "$(dirname "$0")/../prelude.sh"
need eu-elflint
fetch NEW new-loaders

glibc=$NEW/usr/lib/x86_64-linux-gnu
opener -Wl,-I,"$glibc/ld-linux-x86-64.so.2" -Wl,-rpath,"$glibc"
giver libasks.so f 1 -Wl,-z,execstack
gcc -c -fPIC -xc - -o f.o <<< 'int f(void) { return 1; }'
objcopy --remove-section .note.GNU-stack f.o
ld -shared f.o -o libsilent.so
same 0 "$(readelf -l libsilent.so | count GNU_STACK)"

for input in libasks.so libsilent.so; do
    cp $input libx.so
    exits 3 ./opener local=./libx.so f
    says 'cannot enable executable stack'
    exits 1 elfisolate check opener --local libx.so
    says 'elfisolate set-stack --no-exec --in-place libx.so'

    exits 0 elfisolate set-stack --no-exec --in-place libx.so
    says '-> not executable'
    elfisolate check opener --local libx.so
    prints 1 ./opener local=./libx.so f
    lint $input libx.so
    strip libx.so
    prints 1 ./opener local=./libx.so f

    elfisolate set-stack --exec --in-place libx.so
    exits 3 ./opener local=./libx.so f
    elfisolate fix --run -- ./opener local=./libx.so f
    prints 1 ./opener local=./libx.so f
done
