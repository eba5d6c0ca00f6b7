"""Stop `make` at once, with the cause, on a Python that Carpus's libraries have no build for.

This runs before anything is installed, and on old Pythons too.
"""

import platform
import sys


def why_unsupported(python: "tuple[int, ...]", system: str, machine: str, macos: str) -> str:
    another = " Name another one, as in: make demo PYTHON=python3.13"
    if system == "Darwin" and machine != "arm64":
        return "LiteRT, which runs the networks, has no build for Intel Macs or an Intel Python."
    if system == "Darwin" and int(macos.split(".")[0]) < 15:
        return "OpenCV's build for Apple silicon needs macOS 15 or later."
    if machine.lower() not in ("x86_64", "amd64", "aarch64", "arm64"):
        return "LiteRT, which runs the networks, is built only for 64-bit x86 and Arm."
    if python < (3, 11):
        return "It needs Python 3.11 to 3.14." + another
    if python >= (3, 15):
        return "LiteRT, which runs the networks, has no build for Python 3.15 or later." + another
    return ""


if __name__ == "__main__":
    here = (sys.version_info[:2], platform.system(), platform.machine(), platform.mac_ver()[0])
    cause = why_unsupported(*here)
    if cause:
        sys.exit("Carpus cannot run here. " + cause)
