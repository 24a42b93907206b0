// Only script.py has this name.
#include "probe.h"

#ifdef DEFINES
int dep_scripted(void) { return member_id; }
#endif
