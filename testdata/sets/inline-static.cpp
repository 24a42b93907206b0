#include "probe.h"

namespace dep {
__attribute__((noinline)) inline int &counter() {
    static int count = at_run_time(100);
    return count;
}
// Its callers reach the variable and its guard directly.
__attribute__((always_inline)) inline int &inlined() {
    static int count = at_run_time(200);
    return count;
}
}

VALUE(counter, ++dep::counter())
ADDRESS(counter_address, &dep::counter())
VALUE(inlined, ++dep::inlined())
ADDRESS(inlined_address, &dep::inlined())
