#include "lookup.h"

#ifdef DEFINES
int dep_chained(void) { return member_id; }
#endif

VALUE(chained, call(dlsym(RTLD_NEXT, "dep_chained")))
