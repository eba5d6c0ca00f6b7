"""The wheel, installed on its own with only what it declares."""

import re
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.frames import ADA, png
from tests.support.processes import BIN, LINK, Process, run

PROJECT = Path(__file__).parents[1]
# The commands must not find the checkout.
ALONE = {"PYTHONPATH": ""}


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
    compared = run(carpus, "compare", "0.png", "1.png", folder=tmp_path, **ALONE)
    assert compared.stdout.startswith("match")
    assert "needs TensorFlow" in run(carpus, "train", folder=tmp_path, **ALONE).stderr
    with Process(carpus, "demo", "--port", 0, folder=tmp_path, **ALONE) as demo:
        with httpx.Client(follow_redirects=True, timeout=60) as browser:
            form = browser.get(demo.wait_for(LINK))
            token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[0]
            page = browser.post(form.url, data={"csrfmiddlewaretoken": token})
        assert "Capture and identify" in page.text
        assert httpx.get(page.url.join("/static/preview.js")).status_code == 200
        demo.wait_for("Connected to")


def test_the_bridge_installs_alone_and_leaves_an_old_numpy_in_place(tmp_path):
    """Raspberry Pi OS Bookworm has these versions from apt."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    pip = (BIN / "pip", "--python", tmp_path / "venv")
    for wanted in (
        ["numpy==1.24.2", "opencv-python-headless==4.6.0.66"],
        [PROJECT / "devicebridge"],
    ):
        subprocess.run([*pip, "install", "--quiet", "--no-compile", *wanted], check=True)
    installed = subprocess.check_output([*pip, "freeze"], text=True).lower()
    assert "numpy==1.24.2" in installed
    assert "django" not in installed
    assert not list(tmp_path.glob("venv/lib/*/site-packages/ml"))

    (tmp_path / "wrists/Ada").mkdir(parents=True)
    for path in ("wrist.png", "wrists/Ada/0.png"):
        (tmp_path / path).write_bytes(png(ADA, 0))
    stand_in = (tmp_path / "venv/bin/python", PROJECT / "tests/support/fake_pi.py", "check")
    simulated = (tmp_path / "venv/bin/carpus-bridge", "check", "--camera", "simulator:wrists")
    for command in (stand_in, simulated):
        assert "ok      LEDs" in run(*command, folder=tmp_path, **ALONE).stdout
