"""A seeded property test: whoever packed a tarball, GNU tar, bsdtar and Python read elfisolate's output alike.

archives.py FIRST_SEED COUNT

It runs among libdep.so.1.2, libtop.so, which needs that, and outside/libout.so.1, which libtop.so needs too. Each
round packs a random tree in a random way, and edits the tarball and the tree. What the three readers unpack must be
the same, and be the edited tree. A round that fails leaves its folder, named by its seed.
"""

import hashlib
import os
import random
import shutil
import stat
import subprocess
import sys
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path

EDITS = [
    ["set-runpath", "--add", "/x"],
    ["set-soname", "--suffix", "s" * 90],
    ["hide", "--private", "libdep*", "--private", "libout*", "--tag", "own", "--library-path", "../outside"],
]
WRITERS = [
    ["tar", "--format=gnu", "--sparse"],
    ["tar", "--format=oldgnu"],
    ["tar", "--format=pax", "--xattrs", "--sparse", "--sparse-version=0.0"],
    ["tar", "--format=pax", "--xattrs", "--sparse", "--sparse-version=0.1"],
    ["tar", "--format=pax", "--xattrs", "--sparse", "--sparse-version=1.0", "--pax-option=comment=global"],
    ["bsdtar", "--format=pax"],
    ["bsdtar", "--format=paxr"],
    ["bsdtar", "--format=gnutar"],
    ["python", "gnu"],
    ["python", "pax"],
]
COMPRESSORS = {
    "tar": ["cat"],
    "tar.gz": ["gzip", "-1"],
    "tar.bz2": ["bzip2", "-1"],
    "tar.xz": ["xz", "--lzma2=preset=0,dict=192MiB"],
    "tar.zst": ["zstd", "--long=30"],
}
FOLDERS = ["lib", "a b", "d" * 99, "/".join(["deep" * 15] * 5), "gr\N{LATIN SMALL LETTER U WITH DIAERESIS}n"]
ATTRIBUTE = "user.note"


@dataclass(frozen=True)
class Member:
    mode: str
    content: str
    names: int
    seconds: int
    attribute: bytes


Tree = dict[str, Member]


def run(*command: str | Path, given: bytes = b"", within: Path | None = None) -> bytes:
    done = subprocess.run(command, input=given, capture_output=True, cwd=within)
    assert done.returncode == 0, f"{command}: {done.stderr.decode(errors='replace')}"
    return done.stdout


def make_tree(rng: random.Random, root: Path) -> None:
    folder = root / rng.choice(FOLDERS)
    folder.mkdir(parents=True)
    for name in "libdep.so.1.2", "libtop.so":
        run("cp", "--sparse=always", name, folder)
        (folder / name).chmod(rng.choice([0o644, 0o755, 0o700]))
    (folder / "libdep.so.1").symlink_to("libdep.so.1.2")
    os.link(folder / "libdep.so.1.2", folder / "zz-hard-link")
    (root / "far-link").symlink_to((folder / "libdep.so.1.2").relative_to(root))
    (folder / "dep.pc").write_text("Libs: -l:libdep.so.1\n")
    for number in range(rng.randrange(5)):
        path = root / rng.choice(FOLDERS) / f"{number}{'n' * rng.choice([0, 99, 200])}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rng.randbytes(rng.choice([0, 1, 512, 5000])))
    # Python misnames a sparse pax member with a long name, so the one that no edit rewrites has a short one.
    with open(root / "sparse", "wb") as file:
        for _ in range(rng.choice([1, 9])):
            file.seek(1 << 16, os.SEEK_CUR)
            file.write(rng.randbytes(5000))
    for path in sorted(root.rglob("*")):
        if path.is_file() and not path.is_symlink() and rng.random() < 0.5:
            # A newline in a value is where a pax reader that goes by lines fails.
            os.setxattr(path, ATTRIBUTE, b"one\n7 two=")
        time = rng.randrange(10**18, 2 * 10**18)
        os.utime(path, ns=(time, time), follow_symlinks=False)


def pack_part(writer: list[str], root: Path, names: list[str]) -> bytes:
    part = root.with_name("part.tar")
    if writer[0] != "python":
        run(*writer, "-cf", part, "-C", root, *names)
    else:
        kind = tarfile.PAX_FORMAT if writer[1] == "pax" else tarfile.GNU_FORMAT
        with tarfile.open(part, "w", format=kind, pax_headers={"comment": "global"}) as archive:
            for name in names:
                archive.add(root / name, name)
    return part.read_bytes()


def pack(rng: random.Random, root: Path, writer: list[str], extension: str) -> bytes:
    """Perhaps as two tarballs in one file, as two compressed streams, and with zeros after them."""
    start = rng.choice(["", "./"])
    names = [start + name for name in sorted(os.listdir(root))]
    rng.shuffle(names)
    groups = rng.choice([[names], [names[:1], names[1:]]])
    stream = b"".join(pack_part(writer, root, group) for group in groups)
    cut = rng.randrange(1, len(stream))
    pieces = rng.choice([[stream], [stream[:cut], stream[cut:]]])
    packed = b"".join(run(*COMPRESSORS[extension], given=piece) for piece in pieces)
    return packed + bytes(rng.choice([0, -len(packed) % 10240]))


def unpack(reader: str, archive: Path, to: Path) -> Tree:
    to.mkdir()
    if reader == "tar":
        run("tar", "-xipf", archive, "--xattrs", "-C", to)
    elif reader == "bsdtar":
        run("bsdtar", "-xpf", archive, "--ignore-zeros", "-C", to)
    else:
        if archive.suffix == ".zst":
            run("zstd", "-d", archive)
            archive = archive.with_suffix("")
        with tarfile.open(archive, ignore_zeros=True) as members:
            members.extractall(to)
    return listing(to)


def listing(root: Path) -> Tree:
    tree = {}
    for path in root.rglob("*"):
        status = path.lstat()
        member = Member(stat.filemode(status.st_mode), "", 0, 0, b"")
        if path.is_symlink():
            member = replace(member, content=os.readlink(path))
        elif path.is_file():
            attribute = os.getxattr(path, ATTRIBUTE) if ATTRIBUTE in os.listxattr(path) else b""
            content = hashlib.sha256(path.read_bytes()).hexdigest()
            member = Member(member.mode, content, status.st_nlink, int(status.st_mtime), attribute)
        tree[str(path.relative_to(root))] = member
    return tree


def require_same(what: str, expected: Tree, found: Tree) -> None:
    differing = [name for name in expected.keys() | found.keys() if expected.get(name) != found.get(name)]
    assert not differing, f"{what}: {[(name, expected.get(name), found.get(name)) for name in differing]}"


def without_attributes(tree: Tree) -> Tree:
    return {name: replace(member, attribute=b"") for name, member in tree.items()}


def without_time_of_copy(tree: Tree) -> Tree:
    """In a folder a private copy is as new as it is. In a tarball it takes its neighbour's time."""
    return {name: replace(member, seconds=0) if "libout-" in name else member for name, member in tree.items()}


def play(seed: int) -> None:
    rng = random.Random(seed)
    folder = Path(f"seed-{seed}").absolute()
    make_tree(rng, folder / "tree")
    writer = WRITERS[seed % len(WRITERS)]
    edit = rng.choice(EDITS)
    before = rng.choice(list(COMPRESSORS))
    after = rng.choice(list(COMPRESSORS))
    print(f"seed {seed}: {' '.join(writer)}, {before} to {after}, {edit[0]}", flush=True)
    (folder / f"in.{before}").write_bytes(pack(rng, folder / "tree", writer, before))
    run("elfisolate", *edit, f"in.{before}", "-o", f"out.{after}", within=folder)
    run("elfisolate", *edit, "tree", "-o", "expected", within=folder)

    gnu, bsd, python = (unpack(name, folder / f"out.{after}", folder / name) for name in ("tar", "bsdtar", "python"))
    require_same("bsdtar against GNU tar", gnu, bsd)
    require_same("Python against GNU tar", without_attributes(gnu), python)
    expected = listing(folder / "expected")
    assert expected != listing(folder / "tree"), "the edit changed nothing"
    if not {"--xattrs", "--format=pax", "--format=paxr"} & set(writer):
        expected = without_attributes(expected)
    require_same("the tarball against the tree", without_time_of_copy(expected), without_time_of_copy(gnu))
    shutil.rmtree(folder)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for number in range(first, first + count):
        play(number)
