"""Makes and judges zip files, with nothing of elfisolate's.

zips.py pack FOLDER WHEEL STYLE    STYLE is plain, stored, zip64 (in every header) or streamed (data descriptors)
zips.py verify ZIP                 the headers obey APPNOTE, and a RECORD is right; prints the members that use Zip64
zips.py flip WHEEL COMMAND...      runs COMMAND DAMAGED -o OUTPUT for a flipped bit in each byte of every header
"""

import base64
import csv
import hashlib
import io
import struct
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import IO, Any

FULL = 0xFFFFFFFF


def digest(file: IO[bytes]) -> str:
    hasher = hashlib.sha256()
    while piece := file.read(1 << 20):
        hasher.update(piece)
    return "sha256=" + base64.urlsafe_b64encode(hasher.digest()).rstrip(b"=").decode()


class Pipe(io.FileIO):
    def seek(self, *_: Any) -> int:
        raise OSError("a pipe cannot seek")


def pack(folder: str, wheel: str, style: str) -> None:
    name, version, *_ = Path(wheel).name.split("-")
    info = Path(folder, f"{name}-{version}.dist-info")
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n")
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file() and path.name != "RECORD")
    rows = [f"{path.relative_to(folder)},{digest(path.open('rb'))},{path.stat().st_size}\n" for path in files]
    (info / "RECORD").write_text("".join(rows) + f"{info.name}/RECORD,,\n")
    method = zipfile.ZIP_STORED if style == "stored" else zipfile.ZIP_DEFLATED
    out = Pipe(wheel, "w") if style == "streamed" else io.FileIO(wheel, "w")
    with out, zipfile.ZipFile(out, "w", method, compresslevel=1) as archive:
        for path in [*files, info / "RECORD"]:
            if style == "zip64":
                with archive.open(str(path.relative_to(folder)), "w", force_zip64=True) as member:
                    member.write(path.read_bytes())
            else:
                archive.write(path, path.relative_to(folder))


def zip64_values(extra: bytes) -> int:
    while extra:
        tag, length = struct.unpack_from("<HH", extra)
        if tag == 1:
            return int(length) // 8
        extra = extra[4 + length :]
    return 0


def large_members(path: str) -> list[str]:
    large = []
    with zipfile.ZipFile(path) as archive, open(path, "rb") as file:
        position = archive.start_dir
        for member in archive.infolist():
            file.seek(position)
            central = file.read(46)
            *sizes, name, extra, comment, offset = struct.unpack_from("<IIHHH8xI", central, 20)
            position += 46 + name + extra + comment
            assert zip64_values(member.extra) == [*sizes, offset].count(FULL), f"{member.filename}: central Zip64"
            file.seek(member.header_offset)
            local = file.read(30)
            assert local[4:28] == central[6:30], f"{member.filename}: its headers differ"
            name, extra = struct.unpack_from("<HH", local, 26)
            assert zip64_values(file.read(name + extra)[name:]) == sizes.count(FULL), f"{member.filename}: local Zip64"
            if zip64_values(member.extra):
                large.append(member.filename)
        (record,) = (name for name in archive.namelist() if name.endswith("/RECORD"))
        rows = list(csv.reader(archive.read(record).decode().splitlines()))
        assert sorted(row[0] for row in rows) == sorted(archive.namelist()), "RECORD lists other names"
        for name, *fields in rows:
            assert name == record or fields == [digest(archive.open(name)), str(archive.getinfo(name).file_size)], name
    return large


def verify(path: str) -> None:
    print(*large_members(path))


def flip(wheel: str, *command: str) -> None:
    whole = Path(wheel).read_bytes()
    with zipfile.ZipFile(wheel) as archive:
        places = list(range(archive.start_dir, len(whole)))
        for member in archive.infolist():
            data = member.header_offset + 30 + len(member.filename)
            places += [*range(member.header_offset, data), data + member.compress_size // 2]
    refused = 0
    output = Path("output.whl")
    for place in places:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        Path("damaged.whl").write_bytes(damaged)
        output.unlink(missing_ok=True)
        run = subprocess.run([*command, "damaged.whl", "-o", output], capture_output=True, check=False)
        if run.returncode == 0:
            try:
                large_members(str(output))
            except Exception as error:
                sys.exit(f"byte {place}: exit 0, and the output is damaged: {error!r}")
        else:
            assert run.returncode in (1, 2) and not output.exists(), f"byte {place}: {run}"
            refused += 1
    assert 0 < refused < len(places)
    print(f"{refused} of {len(places)} refused")


if __name__ == "__main__":
    commands: dict[str, Any] = {"pack": pack, "verify": verify, "flip": flip}
    commands[sys.argv[1]](*sys.argv[2:])
