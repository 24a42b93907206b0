#include "lookup.h"

VALUE(opened_by_name, call_in("libopened.so"))
