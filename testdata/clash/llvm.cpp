// Build with -DVERSION=N, into a library of its own or together with user.cpp.
#include "llvm.h"
#include <cstdio>
#include <cstdlib>

namespace llvm {
int version() { return VERSION; }
int createContext() { return ++contexts(); }

std::set<std::string> &cl::registered() {
    static std::set<std::string> names;
    return names;
}

void cl::Option::addArgument() {
    if (!registered().insert(name).second) {
        std::fprintf(stderr, "CommandLine Error: Option '%s' registered more than once!\n", name);
        std::abort();
    }
}

cl::Option Verbose("verbose");
} // namespace llvm
