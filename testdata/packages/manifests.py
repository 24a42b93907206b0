"""Writes and verifies the manifests of installed and unpacked packages, with nothing of elfisolate's.

manifests.py write-record DIST_INFO FILE...      FILEs are relative to site-packages
manifests.py verify-record DIST_INFO             prints the names that it lists
manifests.py write-conda FOLDER NAME [PLACEHOLDER]
manifests.py verify-conda FOLDER                 every file is listed, with its hash and size
manifests.py verify-prefix PREFIX NAME           prints the names that conda-meta lists
"""

import base64
import csv
import hashlib
import json
import sys
from pathlib import Path
from typing import Any


def record_fields(path: Path) -> list[str]:
    content = path.read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return [f"sha256={digest.decode()}", str(len(content))]


def write_record(info: Path, *names: str) -> None:
    info.mkdir(exist_ok=True)
    name, version = info.stem.split("-")
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    with open(info / "RECORD", "w", newline="") as file:
        rows = csv.writer(file)
        for name in [*names, f"{info.name}/METADATA"]:
            rows.writerow([name, *record_fields(info.parent / name)])
        rows.writerow([f"{info.name}/RECORD", "", ""])


def verify_record(info: Path) -> None:
    with open(info / "RECORD", newline="") as file:
        for name, *fields in csv.reader(file):
            if name != f"{info.name}/RECORD":
                assert fields == record_fields(info.parent / name), f"{name} is stale"
            if not name.startswith(info.name):
                print(name)


def payload(root: Path) -> list[str]:
    paths = (path for path in root.rglob("*") if path.is_symlink() or path.is_file())
    names = (str(path.relative_to(root)) for path in paths)
    return sorted(name for name in names if not name.startswith("info/"))


def conda_entry(root: Path, name: str) -> dict[str, Any]:
    content = (root / name).read_bytes()
    return {
        "_path": name,
        "path_type": "softlink" if (root / name).is_symlink() else "hardlink",
        "sha256": hashlib.sha256(content).hexdigest(),
        "size_in_bytes": len(content),
    }


def write_conda(root: Path, name: str, placeholder: str = "") -> None:
    (root / "info").mkdir(exist_ok=True)
    entries = [conda_entry(root, file) for file in payload(root)]
    prefixes = ""
    for entry in entries:
        path = root / entry["_path"]
        if placeholder and not path.is_symlink() and placeholder.encode() in path.read_bytes():
            entry.update(file_mode="binary", prefix_placeholder=placeholder)
            prefixes += f"{placeholder} binary {entry['_path']}\n"
    index = {"name": name, "version": "1", "build": "0", "build_number": 0, "subdir": "linux-64", "depends": []}
    (root / "info/index.json").write_text(json.dumps(index))
    (root / "info/paths.json").write_text(json.dumps({"paths": entries, "paths_version": 1}, indent=2))
    (root / "info/files").write_text("".join(f"{file}\n" for file in payload(root)))
    (root / "info/has_prefix").write_text(prefixes)


def verify_conda(root: Path) -> None:
    entries = json.loads((root / "info/paths.json").read_text())["paths"]
    assert sorted(entry["_path"] for entry in entries) == payload(root), "paths.json lists other files"
    assert sorted((root / "info/files").read_text().splitlines()) == payload(root), "info/files lists other files"
    for entry in entries:
        assert conda_entry(root, entry["_path"]).items() <= entry.items(), f"{entry['_path']} is stale"
    for line in (root / "info/has_prefix").read_text().splitlines():
        assert line.split()[-1] in payload(root), f"has_prefix has {line}"


def verify_prefix(prefix: Path, name: str) -> None:
    (meta,) = prefix.glob(f"conda-meta/{name}-*.json")
    record = json.loads(meta.read_text())
    entries = record["paths_data"]["paths"]
    assert sorted(entry["_path"] for entry in entries) == sorted(record["files"]), "its two lists differ"
    for entry in entries:
        real = conda_entry(prefix, entry["_path"])
        if real["path_type"] == "hardlink":
            assert entry["sha256_in_prefix"] == real["sha256"], f"{entry['_path']} is stale"
        print(entry["_path"])


if __name__ == "__main__":
    action, folder, *rest = sys.argv[1:]
    globals()[action.replace("-", "_")](Path(folder), *rest)
