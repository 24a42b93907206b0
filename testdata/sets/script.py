"""Prints what each plugin beside it answers to a call through ctypes."""

import ctypes
import os

folder = os.path.dirname(__file__)
for name in sorted(os.listdir(folder)):
    if name.startswith("plugin"):
        try:
            print(name, ctypes.CDLL(os.path.join(folder, name)).dep_scripted())
        except (OSError, AttributeError) as error:
            print(name, type(error).__name__)
