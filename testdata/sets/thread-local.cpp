#include "probe.h"

namespace dep {
extern thread_local int slot;
#ifdef DEFINES
thread_local int slot = 1000 * member_id + 800;
#endif
}

VALUE(slot, ++dep::slot)
