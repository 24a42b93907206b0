#!/usr/bin/env bash
# Each refusal names the file, says what it is, and gives a next step.
source "$(dirname "$0")/../prelude.sh"

kinds good.so 1
gcc -c -DID=1 "$T/kinds/kinds.c" -o object.o
ar rc archive.a object.o
touch empty.so
mkfifo pipe.so
echo hello > text.so
printf '/* GNU ld script */\nGROUP ( libc.so.6 )\n' > script.so
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n' > lfs.so
head -c 40 good.so > stub.so
head -c 9000 good.so > cut.so
head -c -8 good.so > clipped.so
objcopy --only-keep-debug good.so debug.so
program static 'int main() {}' -static

is() {
    refuses 2 elfisolate hide --all good.so "$1"
    says "$1" "$2" 'next: '
}
is text.so 'not an ELF file'
is empty.so empty
is script.so 'linker script'
is archive.a 'static archive'
is lfs.so 'Git LFS'
is stub.so truncated
is cut.so truncated
is clipped.so truncated
is object.o relocatable
is debug.so 'debug file'
is static 'statically linked'
is absent.so 'No such file'
is pipe.so 'not a regular file'
