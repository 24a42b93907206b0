// Uses kinds.c as only a program does: a COPY relocation for the variable and, unless it is a PIE, a canonical PLT
// entry for the function. It prints the library's ID if the two still agree on both addresses.
#include <stdio.h>
extern int dep_data, *dep_data_pointer, dep_function(void), (*dep_function_pointer)(void), probe(void);

int main(void) {
    int agree = dep_data_pointer == &dep_data && dep_function_pointer == dep_function && dep_function() == dep_data;
    printf("%d\n", agree ? probe() : -100);
}
