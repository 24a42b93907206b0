#!/usr/bin/env bash
# Of a library's many own names, those stay that its code gives to dlsym, however many they are.
source "$(dirname "$0")/_fixtures.sh"

# each FORMAT   Twenty times, with a letter for each @.
each() { for letter in {a..t}; do echo "${1//@/$letter}"; done; }

# A tracer finds each function's successor.
for flags in -O0 -O2; do
    clib t/libreal.so "$(each 'int acme_@(void) { return 7; }') int acme_idle;"
    seeker t/libtracer.so "$(each 'int acme_@(void) { return 100 + call(dlsym(RTLD_NEXT, __func__)); }')" $flags
    printer t/main '({ int acme_d(void); acme_d(); })' -Wl,--no-as-needed t/libtracer.so t/libreal.so "$HERE"
    exits 0 elfisolate hide --prefix acme_ --in-place t
    lazy_and_eager 107 t/main
    same 20 "$(exports t/libreal.so | count -x 'acme_.')"
    fresh
done

# One lookup, through a function of its own, among names that are only logged.
for linkage in static extern; do
    for flags in -O0 -O2; do
        seeker t/libacme.so "$(each 'void acme_@(void) { printf("%s:", __func__); }')
            __attribute__((noipa)) $linkage int find(const char *name) { return call(dlsym(RTLD_DEFAULT, name)); }"'
            int acme_cpu(void) { return 7; } int api(void) { return find("acme_cpu"); }' $flags
        printer t/main 'api()' t/libacme.so "$HERE"
        exits 0 elfisolate hide --prefix acme_ --in-place t
        lazy_and_eager 7 t/main
        same acme_cpu "$(exports t/libacme.so | grep acme_)"
        fresh
    done
done

# glad holds the names, and its program looks them up.
widgets t/libwidgets.so
clib t/libglad.so 'int load(int (*find)(const char *)) { return find("widget_open"); }'
program t/main "$HEADERS"' int load(int (*)(const char *)); static int find(const char *name) { return call_in("libwidgets.so", name); }
    int main(void) { printf("%d", load(find)); }' -w t/libglad.so "$HERE"
exits 0 elfisolate hide --prefix widget_ t -o out
lazy_and_eager 7 out/main
same widget_open "$(exports_of_widgets out/libwidgets.so)"

# A dispatcher goes through a table of all its own names, to find a driver's. Its other table is only printed.
for flags in -O0 -O2; do
    fresh
    clib t/driver.so "$(each 'int acme_@(void) { return 1; }')"
    seeker t/libacme.so "$(each 'int acme_@(void) { return 0; } void acme_traced_@(void) {}')
        static const char *traced[] = {$(each '"acme_traced_@",') 0, 0, 0, 0, 0};
        static const char *entries[] = {$(each '"acme_@",') 0, 0, 0, 0, 0};"'
        void trace(int at) { puts(traced[at]); }
        int api(void) { int sum = 0; for (int at = 0; entries[at]; at++) sum += call_in("driver.so", entries[at]); return sum; }' \
        $flags "$HERE"
    printer t/main 'api()' t/libacme.so "$HERE"
    exits 0 elfisolate hide --prefix acme_ t -o out
    lazy_and_eager 20 out/main
    same 0 "$(exports out/libacme.so | count acme_traced_)"
done

# As in unixODBC, the table is copied first, so no call is near it. The driver shows what it is for.
for filter in '--include=*' --exclude=libacme.so; do
    fresh
    clib t/driver.so "$(each 'int acme_@(void) { return 1; }') int acme_idle;"
    seeker t/libacme.so "$(each 'int acme_@(void) { return 0; }')
        static const char *entries[] = {$(each '"acme_@",')}, **copy;"'
        __attribute__((constructor)) static void start(void) { copy = entries; }
        int api(void) { int sum = 0; for (int at = 0; at < 20; at++) sum += call_in("driver.so", copy[at]); return sum; }' "$HERE"
    printer t/main 'api()' t/libacme.so "$HERE"
    exits 0 elfisolate hide --prefix acme_ "$filter" t -o out
    lazy_and_eager 20 out/main
    same 0 "$(exports out/driver.so | count acme_idle)"
done

# A library hands a name that it also imports to its host's function.
fresh
widgets t/libwidgets.so
clib t/libuser.so 'int widget_open(void); void *host_symbol(const char *);
    int api(void) { int (*found)(void) = host_symbol("widget_open"); return found ? found() : -widget_open(); }' t/libwidgets.so "$HERE"
program t/main "$HEADERS"' int api(void); void *host_symbol(const char *name) { return dlsym(RTLD_DEFAULT, name); }
    int main(void) { printf("%d", api()); }' -w t/libuser.so "$HERE"
exits 0 elfisolate hide --prefix widget_ t -o out
lazy_and_eager 7 out/main
same widget_open "$(exports_of_widgets out/libwidgets.so)"
