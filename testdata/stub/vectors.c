/* Arguments in the widest registers: AVX's, or SVE's. The constructor clears them. */
#include <stdio.h>

#ifdef __x86_64__
#include <immintrin.h>
typedef __m256d vector;
#define MAKE(n) _mm256_set_pd(4 * n, 3 * n, 2 * n, n)
#define CLEAR() _mm256_zeroall()
#define MASK int
#define ALL 1
#define LAST(mask, v) (mask * v[3] / 4)
#else
#include <arm_sve.h>
typedef svfloat64_t vector;
#define MAKE(n) svdup_f64(n)
#define CLEAR() __asm__ volatile("mov z0.d, 0; mov z7.d, 0; pfalse p0.b" ::: "z0", "z7", "p0")
#define MASK svbool_t
#define ALL svptrue_b64()
#define LAST(mask, v) (svaddv(mask, v) / svcntd())
#endif

double ends(MASK mask, vector a, vector b, vector c, vector d, vector e, vector f, vector g, vector h);

#ifdef LIBRARY
__attribute__((constructor)) static void start(void) { CLEAR(); }
double ends(MASK mask, vector a, vector b, vector c, vector d, vector e, vector f, vector g, vector h) {
    return LAST(mask, a) + 10 * LAST(mask, h);
}
#else
int main(void) { printf("%g", ends(ALL, MAKE(1), MAKE(2), MAKE(3), MAKE(4), MAKE(5), MAKE(6), MAKE(7), MAKE(8))); }
#endif
