#!/usr/bin/env bash
# It stays for the lookup, and the members link to a tagged name as they do for the rest of the library.
source "$(dirname "$0")/_fixtures.sh"

QUEUE='const int queue_size = ID; int queue_open(void) { return ID; } int queue_bind(void) { return 10 * ID; }
    int queue_start(void) { return queue_bind() + queue_size; }'
clib libstranger.so "$QUEUE" -DID=2
opener

for hashes in gnu sysv; do
    rm -rf t
    clib t/libqueue.so "$QUEUE" -DID=1 -Wl,--hash-style=$hashes
    seeker t/module.so 'extern const int queue_size; int queue_open(void), queue_bind(void), queue_start(void);
        int linked(void) { return 100 * queue_start() + queue_open() + queue_bind() + queue_size; }
        int sought(void) {
            void *self = dlopen(beside("module.so"), RTLD_NOW);
            return dlsym(self, "queue_bind") == queue_bind && dlsym(self, "queue_size") == &queue_size;
        }' t/libqueue.so "$HERE"
    lazy_and_eager '1112 1' ./opener local=t/module.so linked sought
    lazy_and_eager '2224 0' ./opener global=./libstranger.so local=t/module.so linked sought

    for edit in 'hide --private libqueue.so' 'hide --prefix queue_' 'rename --prefix queue_ --tag mine' 'fuse --private libqueue.so'; do
        rm -rf out
        # shellcheck disable=SC2086
        exits 0 elfisolate $edit t -o out
        says '2 selected names stay exported'
        lazy_and_eager '1112 1' ./opener local=out/module.so linked sought
        lazy_and_eager '1112 1' ./opener global=./libstranger.so local=out/module.so linked sought
        lint t/module.so out/module.so
    done
done

# A second run adds no second tag, and a file that nobody edits still links to the plain name.
clib t/libguest.so 'int queue_bind(void); int guest(void) { return queue_bind(); }' t/libqueue.so "$HERE"
cp t/libqueue.so original.so
exits 0 elfisolate hide --prefix queue_ --tag mine --in-place t --exclude libguest.so
same 'queue_bind queue_bind.mine' "$(exports t/libqueue.so | grep queue_bind | xargs)"
lint original.so t/libqueue.so
lazy_and_eager 10 ./opener local=t/libguest.so guest
exits 0 elfisolate hide --prefix queue_ --tag mine --in-place t --exclude libguest.so --json
json_is '[.files[].changed] | any' false

# A program's PLT entry is the function's address for everyone, and so for `dlsym`.
fresh
clib t/libqueue.so "$QUEUE" -DID=1
printer t/main '({ int queue_bind(void), queue_open(void); queue_open() + (dlsym(RTLD_DEFAULT, "queue_bind") == queue_bind); })' \
    -fno-pie -no-pie t/libqueue.so "$HERE"
exits 0 elfisolate hide --prefix queue_ t -o out
lazy_and_eager 2 out/main

# A library that alone has the name is bound to itself.
fresh
opener
clib libstranger.so "$QUEUE" -DID=2
seeker t/libqueue.so "$QUEUE"' int api(void) { return dlsym(RTLD_DEFAULT, "queue_bind") ? queue_bind() : 0; }' -DID=1
prints 20 ./opener global=./libstranger.so local=t/libqueue.so api
exits 0 elfisolate hide --all --keep api t -o out
lazy_and_eager 10 ./opener global=./libstranger.so local=out/libqueue.so api

# --against ends no override among the members.
giver t/libhook.so queue_bind 30
exits 0 elfisolate hide --against libstranger.so t -o against
lazy_and_eager 30 ./opener global=./libstranger.so global=against/libhook.so local=against/libqueue.so api

# A program that is no input may have a copy of a variable, so the members keep its name.
fresh
clib t/libqueue.so 'int queue_level = 1, queue_idle;'
seeker t/libuser.so 'extern int queue_level; int api(void) { return dlsym(RTLD_DEFAULT, "queue_level") ? queue_level : 0; }' t/libqueue.so "$HERE"
printer elsewhere/main '({ extern int queue_level; queue_level = 5; api(); })' t/lib{user,queue}.so -Wl,-rpath,"$PWD/t"
exits 0 elfisolate hide --prefix queue_ --strict --in-place t
lazy_and_eager 5 elsewhere/main

# A host that is not edited goes on overriding it, for the calls as for `dlsym`.
fresh
clib t/libqueue.so "$QUEUE" -DID=1
seeker t/module.so 'int queue_bind(void); int api(void) { return call(dlsym(RTLD_DEFAULT, "queue_bind")) + queue_bind(); }' t/libqueue.so "$HERE"
program t/host "$HEADERS"' int queue_bind(void) { return 40; } int main(void) { printf("%d", call_in("module.so", "api")); }' -w -rdynamic "$HERE"
exits 0 elfisolate hide --prefix queue_ --in-place t --exclude host
lazy_and_eager 80 t/host

# A plugin that takes the name from whoever loads it follows the others.
fresh
opener
clib libstranger.so "$QUEUE" -DID=2
clib t/libqueue.so "$QUEUE" -DID=1
seeker t/plugin.so 'int queue_bind(void); int api(void) { return dlsym(RTLD_DEFAULT, "queue_bind") ? queue_bind() : 0; }'
prints 20 ./opener global=./libstranger.so global=t/libqueue.so local=t/plugin.so api
exits 0 elfisolate hide --prefix queue_ t -o out
lazy_and_eager 10 ./opener global=./libstranger.so global=out/libqueue.so local=out/plugin.so api
