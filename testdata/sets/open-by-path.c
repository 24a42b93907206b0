#include "lookup.h"

VALUE(opened_by_path, call_in(beside_me("/backends/opened.so")))
