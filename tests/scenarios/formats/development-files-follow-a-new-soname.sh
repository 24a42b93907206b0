#!/usr/bin/env bash
# CMake, pkg-config and a linker script still lead a build to the library. Other text that names it is listed.
source "$(dirname "$0")/../prelude.sh"
need cmake pkg-config

giver p/lib/libdep.so.1 dep_f 7
giver p/lib/libbare.so bare_f 1
mkdir -p p/lib/{cmake/dep,pkgconfig} p/share use
cat > p/lib/cmake/dep/dep-config.cmake <<'END'
add_library(dep SHARED IMPORTED)
set_target_properties(dep PROPERTIES IMPORTED_LOCATION "${CMAKE_CURRENT_LIST_DIR}/../../libdep.so.1")
END
cat > p/lib/pkgconfig/bare.pc <<'END'
Name: bare
Description: bare
Version: 1
Libs: -L${pcfiledir}/.. -lbare
END
echo 'INPUT(libdep.so.1)' > p/lib/libdep.so
printf "dlname='libdep.so.1'\nlibrary_names='libdep.so.1 libdep.so.10'\ndependency_libs='/usr/lib/other/libdep.so.1'\n" \
    > p/lib/libdep.la
echo 'CDLL("libdep.so.1")' > p/share/load.py
echo 'int dep_f(void); int main() { return dep_f() != 7; }' > use/main.c
printf 'cmake_minimum_required(VERSION 3.20)\nproject(x C)\nfind_package(dep REQUIRED)\n%s\n' \
    'add_executable(main main.c)
    target_link_libraries(main dep)' > use/CMakeLists.txt

exits 0 elfisolate set-soname --suffix x p -o q
says 'p/share/load.py may open it by the name libdep.so.1'
cmp {p,q}/share/load.py
prints "dlname='libdep-x.so.1'
library_names='libdep-x.so.1 libdep.so.10'
dependency_libs='/usr/lib/other/libdep.so.1'" cat q/lib/libdep.la
exits 0 cmake -S use -B build -DCMAKE_PREFIX_PATH="$PWD/q"
exits 0 cmake --build build
build/main
read -ra flags < <(pkg-config --libs q/lib/pkgconfig/bare.pc)
gcc use/main.c -Wl,--no-as-needed "${flags[@]}" -ldep -o main
same 'libbare-x.so libdep-x.so.1' "$(dynamic NEEDED main | grep -v libc.so | xargs)"

tar czf p.tar.gz -C p .
exits 0 elfisolate set-soname --suffix x p.tar.gz
says p.tar.gz/share/load.py
tar xf isolated/p.tar.gz --one-top-level=unpacked
diff -r q unpacked

clib p/lib/libtop.so 'int dep_f(void); int top(void) { return dep_f(); }' p/lib/libdep.so.1 -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate hide --private 'libdep*' p
says 'nothing new can be linked against' dep-config.cmake 'fuse --into'
