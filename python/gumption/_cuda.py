"""NVIDIA's libraries, where pip put them."""

import ctypes
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# Each stands after those that it needs.
LIBRARIES = ("libnvrtc-builtins.so.*", "libnvrtc.so.*", "libcublasLt.so.*", "libcublas.so.*")


@cache
def _load() -> None:
    """The engine asks for each by name, which finds one that is already loaded."""
    package = find_spec("nvidia")
    folders = [Path(own) for own in (package and package.submodule_search_locations) or []]
    for pattern in LIBRARIES:
        found = [path for folder in folders for path in folder.glob(f"*/lib/{pattern}")]
        if found:
            ctypes.CDLL(str(max(found, key=lambda path: path.name)))


def prepared(device: str) -> str:
    """The name of a device, with what it needs loaded."""
    if device == "cuda":
        _load()
    return device
