// Build with -DNAME=word. It exports word_version and word_contexts; -DOPTION makes it register an option too.
#include "llvm.h"
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)

#ifdef OPTION
static llvm::cl::Option own("optimize");
#endif

extern "C" int NAMED(NAME, _version)() { return llvm::version(); }

// One more for each call, if this library and its LLVM share their counter with each other alone.
extern "C" int NAMED(NAME, _contexts)() {
    llvm::createContext();
    return llvm::contexts();
}
