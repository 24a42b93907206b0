#include "probe.h"

// A definer is linked with symver.map. An importer calls both versions.
int dep_versioned(void), old_versioned(void);
#ifdef DEFINES
__attribute__((used)) int old_versioned(void) { return 10 + member_id; }
__attribute__((used)) int new_versioned(void) { return 20 + member_id; }
__asm__(".symver new_versioned, dep_versioned@@DEP_2");
#endif
__asm__(".symver old_versioned, dep_versioned@DEP_1");

#ifndef DEFINES
CALLEE(old_version, old_versioned())
CALLEE(new_version, dep_versioned())
#endif
