#include "probe.h"

// A program that is no PIE takes the address through a canonical PLT entry.
namespace dep {
int handler();
#ifdef DEFINES
int handler() { return member_id; }
#endif
}

static int (*volatile stored)() = dep::handler;

ADDRESS(handler_address, &dep::handler)
ADDRESS(stored_handler, stored)
VALUE(handler, stored())
