#include "probe.h"

// Who does not define it takes it from any member in scope, or finds it null.
__attribute__((weak)) int dep_optional(void);
#ifdef DEFINES
int dep_optional(void) { return member_id; }
#endif

CALLEE(optional, dep_optional ? dep_optional() : -1)
