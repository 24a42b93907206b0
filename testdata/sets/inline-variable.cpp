#include "probe.h"

namespace dep {
inline int constructions;
inline int total = at_run_time(300) + ++constructions;
}

VALUE(total, ++dep::total)
VALUE(constructions, dep::constructions)
ADDRESS(total_address, &dep::total)
