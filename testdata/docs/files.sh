# shellcheck shell=bash
# Miniatures of the files that the examples in docs/ name. It uses the functions of tests/scenarios/fixtures.sh.
shared_llvm . 1
cxxlib libamd_comgr.so.3 -DNAME=comgr "$T/clash/user.cpp" libLLVM.so.1 -Wl,-rpath,\$ORIGIN
static_user triton 2
static_user mylib 3
c++ -c -fPIC -DVERSION=3 "$T/clash/llvm.cpp" && ar rc libLLVMSupport.a llvm.o
clib libacme.so 'int acme_init, app;'
clib libtorch_hip.so 'int hip;'
echo 'MYLIB_1 { global: mylib_*; local: *; };' > exports.map
mkdir -p prefix/lib dist wheel/mypkg wheel/mypkg-1.0.dist-info
cp libLLVM.so.1 libamd_comgr.so.3 prefix/lib
tar czf comgr.tar.gz -C prefix .
cp libmylib.so wheel/mypkg && touch wheel/mypkg-1.0.dist-info/RECORD
(cd wheel && zip -qr ../dist/mypkg-1.0-py3-none-linux_x86_64.whl .)
if [ -s install.cmake ]; then
    printf 'cmake_minimum_required(VERSION 3.20)\nproject(x CXX)\nadd_library(mylib SHARED %s)\n%s\ninclude(install.cmake)\n' \
        "$T/clash/user.cpp $T/clash/llvm.cpp" 'target_compile_definitions(mylib PRIVATE NAME=mylib VERSION=1)' > CMakeLists.txt
fi
