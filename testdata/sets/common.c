#include "probe.h"

__attribute__((common)) int dep_common;

VALUE(common, ++dep_common)
ADDRESS(common_address, &dep_common)
