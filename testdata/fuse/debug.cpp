// One library of a pair, for a debugger to stop in. Build with -DSELF=name -DID=number, and -DNEXT=name for the first.
#define JOIN(a, b) a##_##b
#define NAMED(a, b) JOIN(a, b)
#define OWN(name) NAMED(SELF, name)

struct OWN(Pair) {
    int left, right;
};
int OWN(data) = 10 * ID;
__thread int OWN(local) = 100 * ID;
static volatile int sink;

extern "C" int NAMED(NEXT, work)(int);
extern "C" __attribute__((noinline)) void OWN(stop)() { sink = ID; }

template <class T> static inline __attribute__((always_inline)) T OWN(twice)(T value) {
    OWN(stop)();
    return value + value;
}

// --gc-sections drops it, and leaves the linker's marks in its debug information.
__attribute__((visibility("hidden"))) int OWN(unused)(int n) {
    for (int i = 0; i < n; i++)
        sink = OWN(twice)(i);
    return n;
}

extern "C" int OWN(work)(int n) {
    volatile OWN(Pair) pair = {n, OWN(data) + OWN(local)};
    int sum = OWN(twice)(n + ID);
#ifdef NEXT
    sum += NAMED(NEXT, work)(sum);
#endif
    sink = sum;
    return sum + pair.left;
}
