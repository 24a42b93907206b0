// One symbol of each kind that C has, all with the value of -DID. `probe` returns ID only if every reference finds
// this library's own; otherwise it returns minus the number of the first that does not.
int dep_function(void) { return ID; }
int dep_data = ID;
int dep_zeroed[64];
const int dep_constant = ID;
__attribute__((weak)) int dep_weak(void) { return ID; }

// No relocation names this one, so hiding deletes it.
int dep_unused(void) { return ID; }

int (*dep_function_pointer)(void) = dep_function;
int *dep_data_pointer = &dep_data;

__thread int dep_tls_general __attribute__((tls_model("global-dynamic"))) = ID;
__thread int dep_tls_local __attribute__((tls_model("local-dynamic"))) = ID;
#ifdef GLIBC
// musl has no IFUNCs, and cannot dlopen initial-exec TLS.
__thread int dep_tls_initial __attribute__((tls_model("initial-exec"))) = ID;
#else
#define dep_tls_initial ID
#endif

#if defined GLIBC && !defined __riscv
static int chosen(void) { return ID; }
static void *choose(void) { return chosen; }
int dep_indirect(void) __attribute__((ifunc("choose")));
#else
#define dep_indirect() ID
#endif

int probe(void) {
    if (!dep_zeroed[63])
        dep_zeroed[63] = ID;
    int seen[] = {dep_function(), dep_data, dep_zeroed[63], *(volatile const int *)&dep_constant, dep_weak(),
                  dep_function_pointer(), *dep_data_pointer, dep_tls_general, dep_tls_local, dep_tls_initial,
                  dep_indirect()};
    for (int i = 0; i < (int)(sizeof seen / sizeof *seen); i++)
        if (seen[i] != ID)
            return -(i + 1);
    return ID;
}
