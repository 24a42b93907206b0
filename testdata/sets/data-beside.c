#include "lookup.h"

static long first_byte(const char *path) {
    FILE *file = fopen(path, "r");
    return file ? fgetc(file) : -1;
}

VALUE(data, first_byte(beside_me("/share/table.dat")))
