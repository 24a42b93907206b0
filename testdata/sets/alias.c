#include "probe.h"

// Two names for one variable, as environ and __environ are.
extern int dep_state, dep_alias;
#ifdef DEFINES
int dep_state = 10;
extern int dep_alias __attribute__((weak, alias("dep_state")));
VALUE(state, ++*(volatile int *)&dep_state)
#endif

VALUE(alias, ++*(volatile int *)&dep_alias)
