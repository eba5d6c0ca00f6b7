"""The wheel, installed on its own with only what it declares."""

import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.frames import ADA, png
from tests.support.processes import BIN, LINK, Process, run

PROJECT = Path(__file__).parents[1]


def test_the_wheel_runs_outside_the_checkout_without_tensorflow(tmp_path):
    def call(*command):
        subprocess.run(command, check=True, cwd=tmp_path)

    call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, PROJECT)
    call(sys.executable, "-m", "venv", "--without-pip", "venv")
    pins = ("--constraint", PROJECT / "requirements.txt")
    install = ("--python", "venv", "install", "--quiet", "--no-compile", *pins)
    call(BIN / "pip", *install, *tmp_path.glob("*.whl"))
    carpus = tmp_path / "venv/bin/carpus"

    for capture in (0, 1):
        (tmp_path / f"{capture}.png").write_bytes(png(ADA, capture))
    assert run(carpus, "compare", "0.png", "1.png", folder=tmp_path).stdout.startswith("match")
    assert "needs TensorFlow" in run(carpus, "train", folder=tmp_path).stderr
    with Process(carpus, "demo", "--port", 0, folder=tmp_path) as demo:
        page = httpx.get(demo.wait_for(LINK), follow_redirects=True, timeout=60)
        assert "Capture and identify" in page.text
        assert httpx.get(page.url.join("/static/preview.js")).status_code == 200
        demo.wait_for("Connected to")
