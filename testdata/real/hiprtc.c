// Compiles a HIP kernel for gfx906 with hiprtc, which needs no GPU, and prints the size of the code object.
// hiprtc does not need comgr, but opens it by name.
#include <stddef.h>
#include <stdio.h>

int hiprtcCreateProgram(void **, const char *, const char *, int, const char **, const char **);
int hiprtcCompileProgram(void *, int, const char **), hiprtcGetCodeSize(void *, size_t *);

int main(void) {
    const char *source = "extern \"C\" __global__ void twice(int *x) { *x *= 2; }";
    const char *options[] = {"--offload-arch=gfx906", "-nogpulib"};
    void *program;
    size_t size;
    if (hiprtcCreateProgram(&program, source, "twice.hip", 0, NULL, NULL) ||
        hiprtcCompileProgram(program, 2, options) || hiprtcGetCodeSize(program, &size))
        return fputs("hiprtc failed\n", stderr), 1;
    printf("%zu\n", size);
}
