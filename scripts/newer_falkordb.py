"""FalkorDB 4.22.1, the version that Compose pins, for tests on Linux. Prints the path of its module.

    COMPANYMIND_TEST_FALKORDB_MODULE=$(python -m scripts.newer_falkordb) make test

Its makers ship it in a wheel that installs only on Python 3.12 with glibc 2.38. The module itself needs
neither, once it is given the system's libraries in place of those in the wheel.
"""

import ctypes
import platform
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

_WHEEL = "falkordblite==0.11.0"
_FOLDER = Path(__file__).resolve().parents[1] / ".cache" / "falkordb-4.22.1"
_MODULE = "redislite/bin/falkordb.so"
_BUNDLED = "falkordblite.libs"  # where the module looks first
_SYSTEM = {"libssl": "libssl.so.3", "libcrypto": "libcrypto.so.3", "libgomp": "libgomp.so.1"}


def module() -> Path:
    """Downloaded on first use."""
    if not _FOLDER.exists():
        _FOLDER.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_FOLDER.parent) as scratch:
            unpacked = Path(scratch, "unpacked")
            _unpack(_download(Path(scratch)), unpacked)
            with suppress(OSError):  # another process was quicker
                unpacked.rename(_FOLDER)
    return _FOLDER / _MODULE


def _download(folder: Path) -> Path:
    target = ["--python-version", "3.12", "--platform", f"manylinux_2_38_{platform.machine()}"]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
    subprocess.run([*download, *target, "--dest", str(folder), _WHEEL], check=True, stdout=sys.stderr)
    return next(folder.glob("*.whl"))


def _unpack(wheel: Path, folder: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        Path(archive.extract(_MODULE, folder)).chmod(0o755)
        bundled = [path.name for path in map(PurePosixPath, archive.namelist()) if path.parent.name == _BUNDLED]
    (folder / _BUNDLED).mkdir()
    for name in bundled:
        (folder / _BUNDLED / name).symlink_to(_located(_SYSTEM[name.partition("-")[0]]))


def _located(library: str) -> str:
    """Where the dynamic loader finds a library."""
    ctypes.CDLL(library)
    mapped = (line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines())
    return next(path for path in mapped if Path(path).name.startswith(library))


if __name__ == "__main__":
    print(module())
