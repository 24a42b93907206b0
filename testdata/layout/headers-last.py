"""headers-last.py FILE   Moves a 64-bit library's program headers to a last segment that holds nothing else."""

import struct
import sys
from pathlib import Path

path = Path(sys.argv[1])
data = bytearray(path.read_bytes())
(phoff,), (phnum,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
start, size = 1 << 20, 56 * (phnum + 1)
table = data[phoff : phoff + 56 * phnum] + struct.pack("<IIQQQQQQ", 1, 4, start, start, start, size, size, 4096)
struct.pack_into("<Q", data, 32, start)
struct.pack_into("<H", data, 56, phnum + 1)
path.write_bytes(data.ljust(start, b"\0") + table)
