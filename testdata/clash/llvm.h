// A miniature of the part of LLVM that clashes: options that enter themselves in one table at load time.
#include <set>
#include <string>

namespace llvm {
int version();

namespace cl {
std::set<std::string> &registered();

struct Option {
    explicit Option(const char *name) : name(name) { addArgument(); }
    void addArgument();
    const char *name;
};
} // namespace cl

// An inline function's static variable: STB_GNU_UNIQUE under GCC.
inline int &contexts() {
    static int count;
    return count;
}

int createContext();
} // namespace llvm
