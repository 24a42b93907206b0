#!/usr/bin/env bash
# Nuitka, for one, goes on past a file of which patchelf says "cannot find section '.dynamic'".
source "$(dirname "$0")/../prelude.sh"
fetch TOOLS tools

# both_say TEXT ARGUMENT...
both_say() {
    refuses 1 "$TOOLS/env/bin/patchelf" "${@:2}"
    says "$1"
    refuses 1 elfisolate patchelf "${@:2}"
    says "$1"
}

program static 'int main(void) {}' -static
clib library 'int x;' -nostdlib
gcc -c -xc /dev/null -o object
echo short > short
seq 100 > long
echo x > map

both_say "cannot find section '.dynamic'" --force-rpath --set-rpath "$ORIGIN" static
both_say "cannot find section '.dynamic'" --print-needed static
both_say "cannot find section '.interp'" --print-interpreter library
both_say "cannot find section '.interp'" --set-interpreter /x static
both_say "cannot find section '.gnu.version'" --clear-symbol-version x library
both_say 'missing ELF header' --print-rpath short
both_say 'not an ELF executable' --print-rpath long
both_say 'wrong ELF type' --shrink-rpath object
both_say 'unrecognized OS ABI' --set-os-abi none library
both_say 'missing the second element' --rename-dynamic-symbols map library
both_say 'No such file or directory' --print-rpath absent

# A pass over a whole tree meets debug files too.
objcopy --only-keep-debug library debug
cp debug before
elfisolate patchelf --shrink-rpath debug
cmp debug before
