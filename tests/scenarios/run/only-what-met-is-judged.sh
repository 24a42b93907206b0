#!/usr/bin/env bash
# The order, the scope, the process and dlclose each decide whether two libraries meet.
source "$(dirname "$0")/../prelude.sh"

opener
for n in 1 2; do
    clib "sub/lib$n.so" "int helper(void) { return $n; } int f$n(void) { return helper(); }"
done
judged() { exits "$1" elfisolate check --run -- "${@:2}"; }

prints '1 1' ./opener global=sub/lib1.so local=sub/lib2.so f1 f2
judged 1 ./opener global=sub/lib1.so local=sub/lib2.so f1 f2
says 'lib1.so captures 1 symbol of lib2.so'
judged 0 ./opener local=sub/lib1.so local=sub/lib2.so f1 f2
judged 0 ./opener global=sub/lib1.so deep=sub/lib2.so f1 f2
# A second dlopen can make a loaded library global.
judged 1 ./opener local=sub/lib1.so global=sub/lib1.so local=sub/lib2.so f1 f2

judged 0 sh -c './opener global=sub/lib1.so f1; ./opener local=sub/lib2.so f2'
judged 1 sh -c 'cd sub && ../opener global=./lib1.so local=./lib2.so f2; exit 0'
judged 1 sh -c 'LD_LIBRARY_PATH=sub exec ./opener global=lib1.so local=lib2.so f2'

program closer '#include <dlfcn.h>
    int main(void) { dlclose(dlopen("sub/lib1.so", RTLD_NOW | RTLD_GLOBAL)); return !dlopen("sub/lib2.so", RTLD_NOW); }' -ldl
judged 0 ./closer
program forker '#include <dlfcn.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(void) { dlopen("sub/lib1.so", RTLD_NOW | RTLD_GLOBAL); fork() ? wait(0) : !dlopen("sub/lib2.so", RTLD_NOW); }' -ldl
judged 1 ./forker

# The loader found these through a path that only the wrapper knows.
program linked 'int f1(void), f2(void); int main(void) { return f1() + f2() != 3; }' sub/lib1.so sub/lib2.so
judged 1 env LD_LIBRARY_PATH=sub ./linked
says captures
lacks 'not found'
