#!/usr/bin/env bash
# libfront counts through libback and reads the count itself, so both need one libcore.
source "$(dirname "$0")/../prelude.sh"

opener
clib tree/libcore.so 'int core_count;'
clib tree/libback.so 'extern int core_count; void count(void) { core_count++; }' tree/libcore.so -Wl,-rpath,"$ORIGIN"
clib tree/libfront.so 'extern int core_count; void count(void); int api(void) { count(); return core_count; }' \
    tree/libback.so tree/libcore.so -Wl,-rpath,"$ORIGIN"
prints 1 ./opener local=tree/libfront.so api

for takers in 'lib*' 'libback*' 'libfront*'; do
    refuses 1 elfisolate fuse --private 'libcore*' --into "$takers" tree -o out
    says libcore.so 'one program would get two of it'
done
exits 0 elfisolate fuse --private 'libcore*' --into 'libback*' tree -o forced --force
says 'one program would get two of it'
prints 0 ./opener local=forced/libfront.so api

elfisolate fuse --private 'libcore*' --private 'libback*' tree -o out
lazy_and_eager 1 ./opener local=out/libfront.so api

# Two users that never call each other still share it in a program that needs both.
rm tree/libfront.so
clib tree/libside.so 'extern int core_count; int side(void) { return core_count; }' tree/libcore.so -Wl,-rpath,"$ORIGIN"
program tree/app 'void count(void); int side(void); int main(void) { count(); return side(); }' \
    tree/libback.so tree/libside.so -Wl,-rpath,"$ORIGIN"
refuses 1 elfisolate fuse --private 'libcore*' --into 'libside*' tree -o apart
says libback.so 'one program would get two of it'

# A program that has the variable too, and only opens the library.
rm tree/libside.so
program tree/app 'int core_count; int main(void) { return core_count; }' -rdynamic
exits 0 elfisolate fuse --private 'libcore*' --into 'libback*' tree -o opened
says 'tree/app shares or overrides it: core_count'

# A file that is not fused has a provider of its own, yet gets the part's function once the user is global.
fresh
opener
giver t/libbase.so f 1
giver t/libdep.so f 7
clib t/libuser.so 'int user;' -Wl,--no-as-needed t/libdep.so t/libbase.so -Wl,-rpath,"$ORIGIN"
taker t/libother.so 'f()' t/libbase.so -Wl,-rpath,"$ORIGIN"
program t/main 'int main(void) {}' -Wl,--no-as-needed t/lib{base,other,user}.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --private libdep.so t -o out
for tree in t out; do
    lazy_and_eager 7 ./opener global=$tree/libuser.so local=$tree/libother.so api
done
