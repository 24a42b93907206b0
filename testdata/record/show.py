"""show.py RECORD   Prints a keeper's record, a line for each fact, with files by their last names."""

import json
import sys
from pathlib import Path
from typing import Any

_, record = json.loads(Path(sys.argv[1]).read_text())["Ok"]


def file(index: int | None) -> str:
    return "-" if index is None else Path(text(record["files"][index]["Unix"])).name


def text(data: list[int] | None) -> str:
    return bytes(data or b"-").decode()


def outcome(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"Failed missing={text(value['Failed']['missing'])} {text(value['Failed']['message'])}"


for process in record["processes"]:
    print("start", file(process["program"]), outcome(process["start"]))
    for event in process["events"]:
        if call := event.get("Open"):
            flags = [flag for flag, is_set in call["flags"].items() if is_set]
            loaded = f"[{' '.join(map(file, call['loaded']))}]"
            print(
                "open",
                file(call["caller"]),
                text(call["name"]),
                *flags,
                loaded,
                outcome(call["outcome"]),
            )
        elif call := event.get("Lookup"):
            handle = (
                call["handle"]
                if isinstance(call["handle"], str)
                else file(call["handle"]["File"])
            )
            print(
                "lookup",
                file(call["caller"]),
                handle,
                text(call["name"]),
                file(call["answer"]),
            )
        elif gone := event.get("Unloaded"):
            print("unloaded", *map(file, gone["files"]))
    if crash := process["crash"]:
        print(
            "crash",
            crash["signal"],
            file(crash["place"]),
            "under",
            *map(file, crash["stack"]),
        )
