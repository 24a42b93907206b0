#include "probe.h"

namespace dep {
inline thread_local int depth = at_run_time(600);
inline int &level() {
    static thread_local int value = at_run_time(700);
    return value;
}
}

VALUE(depth, ++dep::depth)
VALUE(level, ++dep::level())
ADDRESS(depth_address, &dep::depth)
