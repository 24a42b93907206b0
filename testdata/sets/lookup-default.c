#include "lookup.h"

#ifdef DEFINES
int dep_by_name(void) { return member_id; }
#endif

VALUE(by_name, call(dlsym(RTLD_DEFAULT, "dep_by_name")))
