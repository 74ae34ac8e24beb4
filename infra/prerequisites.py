"""What `falkordb-bin` needs of a machine. Its wheels install on more machines than their binaries run on."""

import ctypes
import platform
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from infra.errors import Unavailable

OLDEST_PYTHON, NEWEST_PYTHON = "3.11", "3.13"
OLDEST_GLIBC = "2.35"
OLDEST_MACOS = "15"
# Each library with its package for apt, and for dnf.
LINUX_LIBRARIES = {"libgomp.so.1": ("libgomp1", "libgomp"), "libssl.so.3": ("libssl3", "openssl-libs")}
HOMEBREW = Path("/opt/homebrew/opt")
_HOMEBREW_LIBRARIES = {"libomp": "libomp.dylib", "openssl@3": "libssl.3.dylib"}


def binaries() -> ModuleType:
    """The `falkordb_bin` package. It is imported late, so that its absence can be explained."""
    try:
        return import_module("falkordb_bin")
    except ImportError:
        raise Unavailable(
            f"The falkordb-bin package is not installed. It has wheels for Python {OLDEST_PYTHON} to {NEWEST_PYTHON} "
            f"on Linux and Apple silicon, and this is Python {platform.python_version()} on {platform.platform()}."
        ) from None


def require_for_falkordb() -> None:
    """Names all that is missing at once."""
    binaries()
    if missing := list(_missing_on_macos() if sys.platform == "darwin" else _missing_on_linux()):
        raise Unavailable(f"FalkorDB cannot run here. It needs {'; and '.join(missing)}.")


def _missing_on_linux() -> Iterator[str]:
    library, version = platform.libc_ver()
    if library != "glibc" or _is_older(version, OLDEST_GLIBC):
        found = version if library == "glibc" else "another C library"
        yield f"glibc {OLDEST_GLIBC} or later, as in Ubuntu 22.04 and Debian 12 (this system has {found})"
    for name, (apt, dnf) in LINUX_LIBRARIES.items():
        try:
            ctypes.CDLL(name)
        except OSError:
            yield f"{name} (`apt install {apt}` or `dnf install {dnf}`)"


def _missing_on_macos() -> Iterator[str]:
    version, _, machine = platform.mac_ver()
    if machine != "arm64" or _is_older(version, OLDEST_MACOS):
        yield f"macOS {OLDEST_MACOS} or later on Apple silicon (this is {version} on {machine})"
    for formula, file in _HOMEBREW_LIBRARIES.items():
        if not (HOMEBREW / formula / "lib" / file).exists():
            yield f"Homebrew's {formula} (`brew install {formula}`)"


def _is_older(version: str, other: str) -> bool:
    return [int(part) for part in version.split(".")] < [int(part) for part in other.split(".")]
