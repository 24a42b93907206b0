// Draws a square with no display, and prints the renderer and a pixel of it. It needs no GL headers.
#include <stdio.h>
#include <stdlib.h>

void *eglGetPlatformDisplay(unsigned, void *, void *);
unsigned eglInitialize(void *, int *, int *);
unsigned eglBindAPI(unsigned);
unsigned eglChooseConfig(void *, const int *, void **, int, int *);
void *eglCreatePbufferSurface(void *, void *, const int *);
void *eglCreateContext(void *, void *, void *, const int *);
unsigned eglMakeCurrent(void *, void *, void *, void *);
void *eglGetProcAddress(const char *);

enum { SURFACELESS = 0x31dd, OPENGL_API = 0x30a2, SURFACE_TYPE = 0x3033, PBUFFER = 1, RED_SIZE = 0x3024 };
enum { HEIGHT = 0x3056, WIDTH = 0x3057, END = 0x3038, RENDERER = 0x1f01, RGBA = 0x1908, UNSIGNED_BYTE = 0x1401 };

#define MUST(call) ((call) ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))
#define GL(result, name, ...) ((result(*)(__VA_ARGS__))eglGetProcAddress(#name))

int main(void) {
    void *display, *config, *surface, *context;
    int count;
    unsigned char pixel[4];
    MUST(display = eglGetPlatformDisplay(SURFACELESS, NULL, NULL));
    MUST(eglInitialize(display, NULL, NULL) && eglBindAPI(OPENGL_API));
    MUST(eglChooseConfig(display, (int[]){SURFACE_TYPE, PBUFFER, RED_SIZE, 8, END}, &config, 1, &count) && count);
    MUST(surface = eglCreatePbufferSurface(display, config, (int[]){WIDTH, 8, HEIGHT, 8, END}));
    MUST(context = eglCreateContext(display, config, NULL, NULL));
    MUST(eglMakeCurrent(display, surface, surface, context));
    GL(void, glColor3f, float, float, float)(1, 0, 1);
    GL(void, glRectf, float, float, float, float)(-1, -1, 1, 1);
    GL(void, glReadPixels, int, int, int, int, unsigned, unsigned, void *)(4, 4, 1, 1, RGBA, UNSIGNED_BYTE, pixel);
    printf("%.8s %d %d %d\n", GL(char *, glGetString, unsigned)(RENDERER), pixel[0], pixel[1], pixel[2]);
}
