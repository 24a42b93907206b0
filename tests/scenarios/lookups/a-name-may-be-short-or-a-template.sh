#!/usr/bin/env bash
# Each program gets 7 by one name, which must be all that stays.
source "$(dirname "$0")/_fixtures.sh"

# keeps NAME
keeps() {
    prints 7 t/main
    exits 0 elfisolate hide --all --keep 'api*' --in-place t --include libacme.so
    lazy_and_eager 7 t/main
    same "$1" "$(exports t/libacme.so | grep -v '^api')"
    fresh
}
with=(-O2 '-Wl,--no-as-needed' t/libacme.so "$HERE")
# library NAME
library() { clib t/libacme.so "int $1(void) { return 7; } int acme_idle(void) { return 0; }"; }

library load
printer t/main '(dlsym(0, "unload"), call(dlsym(0, "load")))' "${with[@]}" -fuse-ld=bfd
same 0 "$(strings t/main | count '^load$')"
keeps load

library init
printer t/main '({ char name[8] = "init"; call(dlsym(0, name)); })' "${with[@]}"
keeps init

library acme_cpu_open
printer t/main '({ char name[99]; sprintf(name, "acme_%s_open", argc ? "cpu" : argv[0]); call(dlsym(0, name)); })' "${with[@]}" -O0
keeps acme_cpu_open

library sane_net_init
printer t/main '({ char name[99]; sprintf(name, "_sane_%s_%s", argc ? "net" : *argv, argc ? "init" : *argv); call(dlsym(0, name + 1)); })' \
    "${with[@]}" -O0
keeps sane_net_init

# Among many own names that are only logged: one in a table, and one that goes to another library's finder.
logged=$(printf 'void acme_%s(void) { printf("%%s:", __func__); }' {a..t})
seeker t/libacme.so "$logged"' int acme_op(void) { return 7; } static const char *names[] = {"acme_op", 0}; volatile int api_at;
    int api(void) { return call(dlsym(0, names[api_at])); }' -O2 -Wl,-z,pack-relative-relocs
printer t/main 'api()' "${with[@]}"
keeps acme_op

seeker t/libmodule.so 'void *module_symbol(char *name) { return dlsym(0, name); }'
clib t/libacme.so "#include <stdio.h>
    $logged"' int acme_op(void) { return 7; } void *module_symbol(char *);
    int api(void) { int (*op)(void) = module_symbol("acme_op"); return op ? op() : -1; }' -O2 t/libmodule.so "$HERE"
printer t/main 'api()' "${with[@]}"
keeps acme_op

# Neither the end of a message nor a prefix of all its own functions is a name.
seeker t/libacme.so ' int load(void) { return 0; } int acme_op(void) { return 7; }
    int api(void) { if (load()) puts("cannot upload"); return call(dlsym(0, "acme_op")); }
    void api_name(char *name, char *id) { sprintf(name, "widget_%s", id); }'"$(printf 'int widget_%s;' {a..t})"
printer t/main 'api()' "${with[@]}"
keeps acme_op

# Debian strips the section that names Rust's compiler.
need rustc
library acme_start
rustc -O -o t/main -C link-arg="$HERE" - <<< 'use std::ffi::*;
    extern "C" { fn dlopen(file: *const c_char, mode: c_int) -> *mut c_void; fn dlsym(file: *mut c_void, name: *const c_char) -> Option<extern "C" fn() -> i32>; }
    fn text(it: &str) -> CString { CString::new(std::hint::black_box(it)).unwrap() }
    fn main() { print!("{}", unsafe { dlsym(dlopen(text("libacme.so").as_ptr(), 2), text("acme_start").as_ptr()) }.map_or(-1, |it| it())) }'
strip --remove-section .comment t/main
keeps acme_start
