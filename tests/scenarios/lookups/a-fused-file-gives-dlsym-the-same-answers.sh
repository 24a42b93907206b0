#!/usr/bin/env bash
# RTLD_DEFAULT finds a part's name as before. RTLD_NEXT and a part's own handle cannot, so those are refused.
source "$(dirname "$0")/_fixtures.sh"

giver t/libpart.so step 7
printer t/main 'call_in(beside("libuser.so"), "api")'
seeker t/libuser.so 'int api(void) { return call(dlsym(RTLD_DEFAULT, "step")); }' -Wl,--no-as-needed t/libpart.so "$HERE"
exits 0 elfisolate fuse --private 'libpart*' t -o out
rm out/libpart.so
lazy_and_eager 7 out/main

is_refused() {
    prints 7 t/main
    refuses 1 elfisolate fuse --private 'libpart*' t -o "$1"
    says 'may look up step'
    exits 0 elfisolate fuse --private 'libpart*' t -o "$1" --allow other-definition
    prints "$2" "$1/main"
}
seeker t/libuser.so 'int api(void) { return call(dlsym(RTLD_NEXT, "step")); }' -Wl,--no-as-needed t/libpart.so "$HERE"
is_refused next -1

seeker t/libpart.so 'int step(void) { return 7; }
int part(void) { Dl_info me; dladdr(beside, &me); return call_in(me.dli_fname, "step"); }'
clib t/libuser.so 'int part(void); int step(void) { return 1; } int api(void) { return part(); }' t/libpart.so "$HERE"
is_refused handle 1

# A plain word that the code does not hand over is no lookup, though the part's handle would now lead to it.
fresh
seeker t/libdep.so 'int f(void) { puts("value"); return call_in(beside("none.so"), "entry"); }'
clib t/libuser.so 'int f(void); int value; int api(void) { return f(); }' t/libdep.so "$HERE"
printer t/main 'api()' t/libuser.so "$HERE"
exits 0 elfisolate fuse --private libdep.so t -o out
same "$(t/main)" "$(out/main)"

# Plain words count if they go with RTLD_NEXT, through any helpers and pointers.
HELPERS='const char *names[] = {"expand", "shrink"}; int f(void); volatile int at; void *(*finder)(void *, const char *) = dlsym;
    __attribute__((noipa)) static void *find(void *handle, const char *name) { return dlsym(handle, name); }
    __attribute__((noipa)) static void *next(const char *name) { return find(RTLD_NEXT, name); }
    __attribute__((noipa)) static void *checked(void *handle, const char *name) { dlerror(); return find(handle, name); }'
fresh
clib t/libpart.so 'int f(void) { return 0; } int expand(void) { return 7; }'
for lookup in 'finder(RTLD_NEXT, names[at])' 'next(names[at])' 'next("expand")' 'checked(RTLD_NEXT, "expand")'; do
    for flags in -O0 -O2; do
        seeker t/libuser.so "$HELPERS int api(void) { return f() + call($lookup); }" $flags t/libpart.so "$HERE"
        printer t/main 'api()' t/libuser.so "$HERE"
        prints 7 t/main
        refuses 1 elfisolate fuse --private libpart.so t -o out
        says 'may look up expand'
    done
done

# libcrypto says "cannot encrypt", and has a -1 in its arithmetic.
seeker t/libuser.so 'int f(void); long twice(long n) { return 2 * n; } void complain(void) { puts("cannot expand"); }
    __attribute__((aligned(256))) int api(void) { return f() + twice(-1) + call_in("none.so", "entry"); }' t/libpart.so "$HERE"
exits 0 elfisolate fuse --private libpart.so t -o out
lazy_and_eager "$(t/main)" out/main

# libdw says "See elf_errno", of a function that it imports.
giver t/libpart.so part_errno 0
seeker t/libuser.so 'int part_errno(void); long twice(long n) { return 2 * n; } void complain(void) { puts("See part_errno"); }
    __attribute__((aligned(256))) int api(void) { return part_errno() + twice(-1) + call_in("none.so", "entry"); }' t/libpart.so "$HERE"
exits 0 elfisolate fuse --private libpart.so t -o message
lazy_and_eager "$(t/main)" message/main
