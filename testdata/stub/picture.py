"""picture.py OSMESA [MODULE...]   Imports the modules, draws a shaded triangle with llvmpipe, and prints its digest."""

import ctypes
import hashlib
import importlib
import sys

SIDE = 64
GL_RGBA, GL_UNSIGNED_BYTE, GL_TRIANGLES, GL_RENDERER = 0x1908, 0x1401, 4, 0x1F01

for module in sys.argv[2:]:
    importlib.import_module(module)
gl = ctypes.CDLL(sys.argv[1])
gl.OSMesaCreateContext.restype = ctypes.c_void_p
gl.glGetString.restype = ctypes.c_char_p
pixels = ctypes.create_string_buffer(SIDE * SIDE * 4)
context = ctypes.c_void_p(gl.OSMesaCreateContext(GL_RGBA, None))
assert gl.OSMesaMakeCurrent(context, pixels, GL_UNSIGNED_BYTE, SIDE, SIDE)
assert b"llvmpipe" in gl.glGetString(GL_RENDERER)
gl.glBegin(GL_TRIANGLES)
for colour, corner in (((255, 0, 0), (-1, -1)), ((0, 255, 0), (1, -1)), ((0, 0, 255), (0, 1))):
    gl.glColor3ub(*colour)
    gl.glVertex2i(*corner)
gl.glEnd()
gl.glFinish()
assert len(set(pixels.raw)) > 100
print(hashlib.sha256(pixels.raw).hexdigest())
