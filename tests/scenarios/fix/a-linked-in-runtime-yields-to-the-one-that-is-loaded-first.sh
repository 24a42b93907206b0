#!/usr/bin/env bash
# A module has libstdc++ linked in, and loads the real one through its library. That one then calls the module's copy.
source "$(dirname "$0")/../prelude.sh"

# As the old std::string does, it knows its own empty string by the address.
runtime='char _ZNSs4_Rep20_S_empty_rep_storageE[8]; void abort(void); void _ZNSt6locale7classicEv(void) {}
void _ZNSs7reserveEm(char *text) { if (text != _ZNSs4_Rep20_S_empty_rep_storageE) abort(); }'
user='extern char _ZNSs4_Rep20_S_empty_rep_storageE[]; void _ZNSs7reserveEm(char *);'
clib system/libstdc++.so.6 "$runtime void _ZNSs6appendEPKc(char *text) { _ZNSs7reserveEm(text); }" -Wl,-z,now
system=(system/libstdc++.so.6 "-Wl,-rpath,$PWD/system")
clib site/index/libcore.so "$user void take(char *text) { _ZNSs7reserveEm(text); }" "${system[@]}"
clib site/index/libindex.so "$runtime void take(char *); void api(void) { take(_ZNSs4_Rep20_S_empty_rep_storageE); }" \
    site/index/libcore.so "-Wl,-rpath,$PWD/site/index"
clib site/vision/libvision.so "$user void _ZNSs6appendEPKc(char *);
void api(void) { _ZNSs6appendEPKc(_ZNSs4_Rep20_S_empty_rep_storageE); }" "${system[@]}"
program host '#include <dlfcn.h>
int main(void) {
    void *index = dlopen("site/index/libindex.so", RTLD_NOW), *vision = dlopen("site/vision/libvision.so", RTLD_NOW);
    ((void (*)(void))dlsym(vision, "api"))();
    ((void (*)(void))dlsym(index, "api"))();
    return 0;
}' -ldl

exits 134 ./host
exits 0 elfisolate fix --run -- ./host
says 'has a C++ runtime linked in' 'load system/libstdc++.so.6 first'
exits 0 ./host
