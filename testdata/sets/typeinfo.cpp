#include "probe.h"

// With no key function, each member has its own vtables and typeinfo, which the loader merges.
#include <typeinfo>

namespace dep {
struct Shape { virtual ~Shape() {} };
struct Circle : Shape {};
}

static void *make() { return static_cast<dep::Shape *>(new dep::Circle); }
static long is_circle(Give *give) { return dynamic_cast<dep::Circle *>(static_cast<dep::Shape *>(give())) != nullptr; }

PAIR(circle, is_circle, make)
ADDRESS(circle_type, &typeid(dep::Circle))
ADDRESS(circle_name, typeid(dep::Circle).name())
