// Compiles a kernel for the first OpenCL device, runs it and prints the result. It needs no OpenCL headers.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int clGetPlatformIDs(unsigned, void **, unsigned *);
int clGetDeviceIDs(void *, uint64_t, unsigned, void **, unsigned *);
void *clCreateContext(void *, unsigned, void **, void *, void *, int *);
void *clCreateCommandQueue(void *, void *, uint64_t, int *);
void *clCreateProgramWithSource(void *, unsigned, const char **, size_t *, int *);
int clBuildProgram(void *, unsigned, void **, const char *, void *, void *);
void *clCreateKernel(void *, const char *, int *);
void *clCreateBuffer(void *, uint64_t, size_t, void *, int *);
int clSetKernelArg(void *, unsigned, size_t, void *);
int clEnqueueNDRangeKernel(void *, void *, unsigned, size_t *, size_t *, size_t *, unsigned, void *, void *);
int clEnqueueReadBuffer(void *, void *, unsigned, size_t, size_t, void *, unsigned, void *, void *);

enum { ANY_DEVICE = 0xf, READ_WRITE = 1 };

#define MUST(call) ((call) ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))

int main(void) {
    const char *source = "kernel void roots(global float *out) { int i = get_global_id(0); out[i] = sqrt(4.0f * i * i); }";
    void *platform, *device, *context, *queue, *program, *kernel, *buffer;
    float out[4];
    size_t count = 4;
    MUST(!clGetPlatformIDs(1, &platform, NULL));
    MUST(!clGetDeviceIDs(platform, ANY_DEVICE, 1, &device, NULL));
    MUST(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    MUST(queue = clCreateCommandQueue(context, device, 0, NULL));
    MUST(program = clCreateProgramWithSource(context, 1, &source, NULL, NULL));
    MUST(!clBuildProgram(program, 1, &device, "", NULL, NULL));
    MUST(kernel = clCreateKernel(program, "roots", NULL));
    MUST(buffer = clCreateBuffer(context, READ_WRITE, sizeof out, NULL, NULL));
    MUST(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    MUST(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    MUST(!clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof out, out, 0, NULL, NULL));
    printf("%g %g %g %g\n", out[0], out[1], out[2], out[3]);
}
