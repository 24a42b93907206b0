#include "probe.h"

namespace dep {
template <class T> struct Box { static int count; };
template <class T> int Box<T>::count = at_run_time(400);
}

VALUE(box, ++dep::Box<int>::count)
ADDRESS(box_address, &dep::Box<int>::count)
