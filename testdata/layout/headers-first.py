"""headers-first.py FILE   Moves a 64-bit file's section headers to right after its program headers, as Go has them.

The file must have been linked with room there.
"""

import struct
import sys
from pathlib import Path

path = Path(sys.argv[1])
data = bytearray(path.read_bytes())
phoff, shoff = struct.unpack_from("<QQ", data, 32)
phnum, _, shnum = struct.unpack_from("<HHH", data, 56)
start, size = phoff + 56 * phnum, 64 * shnum
assert not any(data[start : start + size]) and shoff + size == len(data)
data[start : start + size] = data[shoff:]
struct.pack_into("<Q", data, 40, start)
path.write_bytes(data[:shoff])
