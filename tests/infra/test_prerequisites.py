"""A machine that cannot run FalkorDB is told what it lacks."""

import platform
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from companymind.cli import main, up
from infra import prerequisites
from infra.disposable import disposable
from infra.errors import Unavailable
from scripts.stack import free_port

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _the_wheels_own_module(settings):
    settings.FALKORDB_MODULE = ""


@pytest.fixture
def bare_linux(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.4"))
    monkeypatch.setattr(prerequisites, "LINUX_LIBRARIES", {"libabsent.so.1": ("libgomp1", "libgomp")})


def test_up_names_all_that_is_missing_at_once(bare_linux, settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(up, "STOP_SIGNALS", ())
    result = CliRunner().invoke(main, ["up", "--port", str(free_port())])
    assert result.exit_code == 1 and "glibc 2.35" in result.output and "apt install libgomp1" in result.output


def test_the_disposable_server_names_it_too(bare_linux):
    with pytest.raises(Unavailable, match=r"has 2\.4.*apt install libgomp1"), disposable():
        pass


def test_a_mac_is_told_which_formula_it_lacks(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(prerequisites, "HOMEBREW", tmp_path)
    monkeypatch.setattr(platform, "mac_ver", lambda: ("14.7", (), "arm64"))
    with pytest.raises(Unavailable, match=r"macOS 15.*brew install libomp.*brew install openssl@3"):
        prerequisites.require_for_falkordb()
    monkeypatch.setattr(platform, "mac_ver", lambda: ("15.0", (), "arm64"))
    for file in ("libomp/lib/libomp.dylib", "openssl@3/lib/libssl.3.dylib"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    prerequisites.require_for_falkordb()


def test_without_the_wheel_the_pythons_that_have_one_are_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "falkordb_bin", None)
    with pytest.raises(Unavailable, match=rf"Python 3\.11 to 3\.13.*this is Python {platform.python_version()}"):
        prerequisites.require_for_falkordb()


def test_the_image_the_makefile_and_the_readme_ask_for_the_same():
    oldest, newest = prerequisites.OLDEST_PYTHON, prerequisites.NEWEST_PYTHON
    bounds = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert bounds == f">={oldest},<3.{int(newest.split('.')[1]) + 1}"
    makefile, readme, image = ((ROOT / name).read_text() for name in ("Makefile", "README.md", "Dockerfile"))
    assert f"({oldest}) <= sys.version_info[:2] <= ({newest})".replace("3.", "3, ") in makefile
    assert f"Python {oldest} to {newest}" in readme and f"glibc {prerequisites.OLDEST_GLIBC}" in readme
    assert {apt for apt, _ in prerequisites.LINUX_LIBRARIES.values()} <= set(image.split())
