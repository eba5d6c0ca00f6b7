"""What an install reads before any of Carpus runs."""

import runpy
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.specifiers import SpecifierSet

PROJECT = Path(__file__).parents[2]
METADATA = tomllib.loads((PROJECT / "pyproject.toml").read_text())
why_unsupported = runpy.run_path(PROJECT / "deploy/check_python.py")["why_unsupported"]


@pytest.mark.parametrize("minor", range(9, 17))
def test_make_and_pip_take_the_same_pythons(minor):
    is_taken = f"3.{minor}" in SpecifierSet(METADATA["project"]["requires-python"])
    assert is_taken == (11 <= minor <= 14)
    assert is_taken == (not why_unsupported((3, minor), "Linux", "aarch64", ""))


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (("Darwin", "x86_64", "15.1"), "Intel Macs"),
        (("Darwin", "arm64", "14.7"), "macOS 15"),
        (("Linux", "armv7l", ""), "64-bit"),
    ],
)
def test_a_machine_without_builds_is_refused_with_the_cause(machine, cause):
    assert cause in why_unsupported((3, 12), *machine)
    assert not why_unsupported((3, 12), "Darwin", "arm64", "26.0")


def test_an_image_gets_what_the_wheel_needs_and_nothing_else():
    lines = (PROJECT / ".dockerignore").read_text().splitlines()
    packages = METADATA["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {*packages, METADATA["project"]["readme"], "pyproject.toml", "requirements.txt"}
    assert "*" in lines
    assert {line[1:] for line in lines if line.startswith("!")} == needed


def test_compose_names_the_host_and_passes_on_the_public_url_and_the_time_zone():
    services = yaml.safe_load((PROJECT / "deploy/compose.yaml").read_text())["services"]
    assert services["web"]["hostname"] == "${CARPUS_HOST:-localhost}"
    for service in ("web", "worker"):
        for name in ("CARPUS_PUBLIC_URL", "CARPUS_TIME_ZONE"):
            assert services[service]["environment"][name] == f"${{{name}:-}}"
