#include "probe.h"

// Another library's template, over a type of dep's.
namespace dep { struct Thing; }
namespace other {
template <class T> struct Registry { static int entries; };
template <class T> int Registry<T>::entries = at_run_time(500);
}

VALUE(registry, ++other::Registry<dep::Thing>::entries)
