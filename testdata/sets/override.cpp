#include "probe.h"

extern "C" int dep_hook();
namespace dep {
int fallback();
#ifdef DEFINES
__attribute__((weak)) int fallback() { return member_id; }
#endif
}
#ifdef DEFINES
__attribute__((noinline)) int dep_hook() { return member_id; }
#endif

CALLEE(hook, dep_hook())
CALLEE(fallback, dep::fallback())
