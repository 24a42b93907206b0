// The extension module `sample.native`, whose `answer` comes from libkinds.so.1. It declares the little of Python's
// stable ABI that it needs, so that it builds without Python's headers.
struct Definition { long count; void *type, *base[3]; const char *name, *doc; long size; void *rest[5]; };
void *PyModule_Create2(struct Definition *, int);
int PyModule_AddIntConstant(void *, const char *, long), probe(void);

void *PyInit_native(void) {
    static struct Definition definition = {.count = 1, .name = "native", .size = -1};
    void *module = PyModule_Create2(&definition, 3);
    PyModule_AddIntConstant(module, "answer", probe());
    return module;
}
