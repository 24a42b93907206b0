// A library that needs no C library, and tells the program that it was loaded and whose `marker` it got.
// OWN names the one symbol that tells it from the other libraries.
void loaded(const void *library, const void *marker);

__attribute__((weak)) char marker;
char OWN;

__attribute__((constructor)) static void report(void) {
    static char self;
    loaded(&self, &marker);
}
