#!/usr/bin/env bash
# Qt keeps its literals in UTF-16, `L"..."` is UTF-32, and cffi may read its names from a file.
source "$(dirname "$0")/_fixtures.sh"
need /usr/lib/python3/dist-packages/cffi

for prefix in u L; do
    fresh
    widgets t/libwidgets.so
    taker t/libuser.so 1 t/libwidgets.so "$HERE"
    g++ -O2 -w -o t/main -xc++ - "$HERE" <<< '#include <dlfcn.h>
        #include <cstdio>
        #include <string>
        template <class C> __attribute__((noipa)) std::string narrow(const C *text) {
            return {text, text + std::char_traits<C>::length(text)}; }
        int main() {
            void *file = dlopen(narrow('$prefix'"libwidgets.so").c_str(), RTLD_NOW);
            void *f = file ? dlsym(file, narrow('$prefix'"widget_open").c_str()) : 0;
            printf("%d", f ? ((int (*)())f)() : -1); }'
    same 0 "$(strings t/main | count widget)"
    prints 7 t/main
    exits 0 elfisolate hide --prefix widget_ t -o hidden
    lazy_and_eager 7 hidden/main
    same widget_open "$(exports_of_widgets hidden/libwidgets.so)"
    exits 0 elfisolate hide --private 'libwidgets*' t -o private
    lazy_and_eager 7 private/main
done

# The package offers whatever its header declares. A header that it does not read keeps nothing.
fresh
widgets t/pkg/libwidgets.so
echo 'int widget_open(void);' > t/pkg/api.h
echo 'int widget_inner(void);' > t/pkg/inner.h
echo 'import cffi
ffi = cffi.FFI()
ffi.cdef(open(__path__[0] + "/api.h").read())
lib = ffi.dlopen(__path__[0] + "/libwidgets.so")' > t/pkg/__init__.py
tar cf pkg.tar -C t pkg
exits 0 elfisolate hide --prefix widget_ t -o folder
exits 0 elfisolate hide --prefix widget_ --in-place pkg.tar
mkdir unpacked
tar xf pkg.tar -C unpacked
for folder in t folder unpacked; do
    lazy_and_eager 7 env PYTHONPATH=$folder /usr/bin/python3 -Bc 'import pkg; print(pkg.lib.widget_open())'
done
same widget_open "$(exports_of_widgets folder/pkg/libwidgets.so)"
