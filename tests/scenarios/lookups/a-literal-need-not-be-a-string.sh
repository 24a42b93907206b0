#!/usr/bin/env bash
# An optimiser cuts a literal into pieces, and Rust's have no NUL.
source "$(dirname "$0")/_fixtures.sh"

names=(acme_go acme_init acme_plugin_v12 acme_create_plugin_v2 _ZN6acme_x2goEv _ZN6acme_x6Widget4openEv _ZN6acme_x6Widget17create_from_scratchEv)
idle=(acme_{idle,plugin_v12_old,create_nothing} _ZN6acme_x6Widget{5closeEv,17create_from_anotherEv})
plugin() { clib t/libplug.so "$(printf 'int %s(void) { return 7; }' "${names[@]}" "${idle[@]}") int api;"; }

# keeps NAME   The program finds it, and only it stays.
keeps() {
    same '' "$(readelf -p .rodata t/main | grep -E " ($1|libplug.so)$" || true)"
    prints 7 t/main
    exits 0 elfisolate hide --prefix acme_ --prefix _ZN6acme_ --in-place t
    lazy_and_eager 7 t/main
    same "$1" "$(exports t/libplug.so | grep acme_)"
}
# host EXPRESSION
host() {
    g++ -O2 -w -o t/main -xc++ - "$HERE" <<< '#include <dlfcn.h>
        #include <cstdio>
        #include <string>
        __attribute__((noipa)) void *load(const std::string &name) { return dlopen(name.c_str(), RTLD_NOW); }
        __attribute__((noipa)) int call(void *file, const std::string &name) {
            void *f = file ? dlsym(file, name.c_str()) : 0; return f ? ((int (*)())f)() : -1; }
        __attribute__((noipa, flatten)) int run() { return '"$1"'; }
        int main() { printf("%d", run()); }'
}
for name in "${names[@]}"; do
    plugin
    host "call(load(\"libplug.so\"), \"$name\")"
    keeps "$name"
done

# The library's name is in pieces too, and must go on leading to it.
clib t/libuser.so 'extern int api; int use(void) { return api; }' t/libplug.so "$HERE"
exits 0 elfisolate hide --private 'libplug*' --in-place t
prints 7 t/main

fresh
plugin
rustc -O -C link-arg="$HERE" -o t/main - <<< 'use std::ffi::*;
    extern "C" { fn dlopen(_: *const c_char, _: c_int) -> usize; fn dlsym(_: usize, _: *const c_char) -> Option<extern "C" fn() -> i32>; }
    fn c(text: &str) -> CString { CString::new(std::hint::black_box(text)).unwrap() }
    fn main() { print!("{}", unsafe { dlsym(dlopen(c("libplug.so").as_ptr(), 2), c("acme_init").as_ptr()) }.map_or(-1, |f| f())); }'
keeps acme_init

# In an array, a name may start in the middle of a vector.
fresh
giver t/libplug.so acme_get_a_long_function_name 7
printer t/main '({ char names[][40] = {"first", "acme_get_a_long_function_name"}; call(dlsym(0, names[argc])); })' \
    -O2 -Wl,--no-as-needed t/libplug.so "$HERE"
keeps acme_get_a_long_function_name

# One lookup among many names that are only logged.
for flags in -fplt -fno-plt -fcf-protection; do
    fresh
    seeker t/libacme.so "$(printf 'void acme_%s(void) { printf("%%s:", __func__); }' {a..t})"'
        int acme_cpu(void) { return 7; } int api(void) { return call(dlsym(RTLD_DEFAULT, "acme_cpu")); }' -O2 $flags
    printer t/main 'api()' t/libacme.so "$HERE"
    exits 0 elfisolate hide --prefix acme_ --in-place t
    lazy_and_eager 7 t/main
    same acme_cpu "$(exports t/libacme.so | grep acme_)"
done

# Each length is cut differently, and so is each form at each level. Half of the names are looked up.
fresh
letters=sphinx_of_black_quartz_judge_my_vow_right_now
sought=() idle=()
for length in {1..40}; do
    sought+=("acme_${letters:0:length}1" "_ZN4acme$length${letters:0:length}Ev")
    idle+=("acme_${letters:0:length}_unused" "_ZN4acme$length${letters:0:length}6unusedEv")
done
clib libplug.so "$(printf 'void %s(void) {}' "${sought[@]}" "${idle[@]}")"
for form in 'std::string s("%s"); look(s.c_str());' 'char s[] = "%s"; look(s);' 'char s[99]; strcpy(s, "%s"); look(s);'; do
    {
        echo '#include <dlfcn.h>
            #include <string.h>
            #include <string>
            int missed; __attribute__((noipa)) void look(const char *name) { missed += !dlsym(0, name); }
            int main() { __builtin_printf("%d", missed); }'
        for index in "${!sought[@]}"; do
            echo "__attribute__((constructor, flatten)) void f$index() { ${form/\%s/${sought[index]}} }"
        done
    } > main.cpp
    for level in -O0 -Os -O2 '-O2 -mavx2 -mtune=haswell'; do
        [[ $level != *avx2* ]] || grep -qw avx2 /proc/cpuinfo || continue
        mkdir t
        cp libplug.so t
        read -ra flags <<< "$level"
        g++ "${flags[@]}" main.cpp -o t/main -Wl,--no-as-needed t/libplug.so "$HERE"
        exits 0 elfisolate hide --prefix acme_ --prefix _ZN4acme --in-place t
        prints 0 t/main
        same 0 "$(exports t/libplug.so | count unused)"
        rm -r t
    done
done
