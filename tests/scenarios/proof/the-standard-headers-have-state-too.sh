#!/usr/bin/env bash
# Any `std::vector<int>::push_back` will do, but not any table of waiters, nor under libc++ any typeinfo.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"
need clang++ /usr/include/c++/v1/any

# stays_shared NAME   t/main prints 7, unless the library has its own NAME.
stays_shared() {
    prints 7 t/main
    cp -r t split
    exits 0 elfisolate hide --match "$1" --in-place split/libown.so
    differ 7 "$(timeout 2 split/main || true)"
    exits 0 elfisolate hide --all --keep api --in-place t/libown.so
    lazy_and_eager 7 t/main
    fresh
}

cxx t/libown.so '#include <latch>
    int idle; extern "C" void api(std::latch *latch) { latch->count_down(); }' -std=c++20
g++ -std=c++20 -O2 -o t/main -xc++ - -xnone t/libown.so -Wl,-rpath,"$ORIGIN" <<< '#include <cstdio>
    #include <latch>
    #include <thread>
    #include <unistd.h>
    extern "C" void api(std::latch *);
    int main() { std::latch latch(1); std::thread other([&] { usleep(300000); api(&latch); }); latch.wait(); other.join(); printf("7"); }'
stays_shared "$(exports t/libown.so | grep '^_ZZ.*__waiter_pool')"

export CXX='clang++ -stdlib=libc++ -std=c++17'
cxx t/libown.so '#include <any>
    #include <string>
    int idle; extern "C" void api(std::any *any) { *any = std::string("7"); }'
$CXX -O2 -o t/main -xc++ - -xnone t/libown.so -Wl,-rpath,"$ORIGIN" <<< '#include <any>
    #include <cstdio>
    #include <string>
    extern "C" void api(std::any *);
    int main() { std::any any; api(&any); auto *text = std::any_cast<std::string>(&any); printf("%s", text ? text->c_str() : "none"); }'
stays_shared "$(exports t/libown.so | grep '^_ZTS.*basic_string')"
