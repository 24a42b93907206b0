// Compiles an OpenCL kernel for gfx906 with comgr 2, which needs no GPU, and returns a checksum of the code object.
// Link it to comgr, into a program (-DPROGRAM) or into a library for the opener. Debian's header is not needed.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { uint64_t handle; } Handle;
enum { KIND_SOURCE = 1, KIND_EXECUTABLE = 8, LANGUAGE_OPENCL_1_2 = 1 };
enum { SOURCE_TO_BITCODE = 2, BITCODE_TO_OBJECT = 6, OBJECT_TO_EXECUTABLE = 9 };

int amd_comgr_create_data(int, Handle *), amd_comgr_create_data_set(Handle *), amd_comgr_create_action_info(Handle *);
int amd_comgr_set_data(Handle, size_t, const char *), amd_comgr_set_data_name(Handle, const char *);
int amd_comgr_data_set_add(Handle, Handle), amd_comgr_action_info_set_language(Handle, int);
int amd_comgr_action_info_set_isa_name(Handle, const char *);
int amd_comgr_action_info_set_option_list(Handle, const char **, size_t);
int amd_comgr_do_action(int, Handle, Handle, Handle), amd_comgr_action_data_get_data(Handle, int, size_t, Handle *);
int amd_comgr_get_data(Handle, size_t *, char *);

static void require(int status) {
    if (status) {
        fprintf(stderr, "comgr failed with status %d\n", status);
        exit(1);
    }
}

static Handle act(int action, Handle input, const char **options, size_t count) {
    Handle info, output;
    require(amd_comgr_create_action_info(&info));
    require(amd_comgr_action_info_set_language(info, LANGUAGE_OPENCL_1_2));
    require(amd_comgr_action_info_set_isa_name(info, "amdgcn-amd-amdhsa--gfx906"));
    require(amd_comgr_action_info_set_option_list(info, options, count));
    require(amd_comgr_create_data_set(&output));
    require(amd_comgr_do_action(action, info, input, output));
    return output;
}

int kernel_checksum(void) {
    static const char text[] = "kernel void sum(global int *v, int n) { while (--n > 0) v[0] += v[n] * v[n]; }";
    Handle source, set, result;
    require(amd_comgr_create_data(KIND_SOURCE, &source));
    require(amd_comgr_set_data(source, sizeof text - 1, text));
    require(amd_comgr_set_data_name(source, "sum.cl"));
    require(amd_comgr_create_data_set(&set));
    require(amd_comgr_data_set_add(set, source));

    const char *options[] = {"-O3", "-nogpulib"};
    set = act(SOURCE_TO_BITCODE, set, options, 2);
    set = act(BITCODE_TO_OBJECT, set, options, 1);
    set = act(OBJECT_TO_EXECUTABLE, set, options, 0);

    static char code[1 << 20];
    size_t size;
    require(amd_comgr_action_data_get_data(set, KIND_EXECUTABLE, 0, &result));
    require(amd_comgr_get_data(result, &size, NULL));
    require(size > sizeof code || amd_comgr_get_data(result, &size, code));
    uint64_t sum = size;
    for (size_t i = 0; i < size; i++)
        sum = (sum * 257 + (unsigned char)code[i]) % 2147483647;
    return (int)sum;
}

#ifdef PROGRAM
int main(void) { printf("%d\n", kernel_checksum()); }
#endif
