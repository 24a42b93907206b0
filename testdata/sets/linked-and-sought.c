#include "lookup.h"

// That the name is also given to dlsym must not leave the call to a stranger.
int dep_sought(void);
#ifdef DEFINES
int dep_sought(void) { return member_id; }
#endif

CALLEE(sought, dep_sought())
VALUE(found_by_dlsym, call(dlsym(RTLD_DEFAULT, "dep_sought")))
