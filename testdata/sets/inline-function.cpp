#include "probe.h"

namespace dep {
inline int twice(int value) { return 2 * value; }
}

ADDRESS(twice_address, &dep::twice)
