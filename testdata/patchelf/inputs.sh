# shellcheck shell=bash
# The files that tests/it/patchelf.rs edits, in inputs/, and what they load. It uses the scenarios' functions.

mkdir inputs empty i686
giver one/libdep.so dep 1
giver two/libdep.so dep 2
giver two/libother.so dep 3
clib two/libextra.so $'#include <stdio.h>\n__attribute__((constructor)) static void f(void) { puts("extra"); }'
gcc -m32 -shared -nostdlib -xc /dev/null -o i686/libdep.so
ln -s /lib64/ld-linux-x86-64.so.2 a-loader-with-a-name-that-is-longer-than-any-which-a-linker-writes.so
opener

# It tells which libdep it got, and whether the stack is executable.
cat > body.c <<'EOF'
#include <stdio.h>
#include <string.h>
int dep(void);
int first(void) { return 10; }
int second(void) { return 20; }
int api(void) {
    char line[512], copy[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "[stack]")) puts(strstr(memcpy(copy, line, strlen(line) + 1), "rwx") ? "executable" : "plain");
    return dep() + first();
}
EOF
echo 'V1 { first; second; };' > script
echo 'int api(void); int main(void) { return api(); }' > main.c
build() { gcc -fno-builtin body.c one/libdep.so -o "inputs/$1" "${@:2}"; }
for linker in bfd gold lld mold; do
    paths=-Wl,-rpath,$PWD/empty:$PWD/i686:$PWD/one:$PWD/two:relative
    build "library-$linker" -fuse-ld=$linker -shared -fPIC "$paths" -Wl,-soname,libx.so,--version-script=script
    build "library-$linker-rpath" -fuse-ld=$linker -shared -fPIC "$paths" -Wl,--disable-new-dtags,-z,execstack
    build "program-$linker-pie" -fuse-ld=$linker main.c "$paths"
    build "program-$linker" -fuse-ld=$linker main.c -no-pie "$paths" -Wl,--disable-new-dtags
done
build library-no-path -shared -fPIC -s
# With no object that has a note on the stack, ld writes no PT_GNU_STACK.
gcc -c -fPIC body.c
objcopy --remove-section .note.GNU-stack body.o
ld -shared body.o one/libdep.so -rpath "$PWD/one" -o inputs/library-no-stack-header
program inputs/program-static 'int main(void) { return 7; }' -static
cp body.o inputs/object
cp body.c inputs/text

printf 'first second\nsecond first\n' > swap.map
printf 'second a_much_longer_name_than_it_had\r\nabsent other\r\n' > longer.map
echo 'dep absent' > import.map
echo 'first' > bad.map
printf %s "$PWD/two" > value
