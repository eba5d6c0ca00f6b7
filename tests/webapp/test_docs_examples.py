"""The examples in docs/api.md, run as they are written."""

import json
import re
import subprocess
from pathlib import Path

from tests.support.frames import ADA, png
from tests.support.processes import BIN, Process, run, site_environment

DOCS = (Path(__file__).parents[2] / "docs/api.md").read_text()


def example(heading):
    return re.findall(rf"(?ms)^#+ {heading}$.*?^```\w+\n(.*?)^```", DOCS)[0]


def write_images(folder):
    for number in range(4):
        (folder / f"{number + 1}.png").write_bytes(png(ADA, number))


def test_the_curl_example_enrols_verifies_and_identifies(tmp_path):
    write_images(tmp_path)
    environment = site_environment(tmp_path)
    environment["PATH"] = f"{BIN}:{environment['PATH']}"
    with Process("carpus", "serve", "--port", 0, folder=tmp_path) as server:
        address = server.wait_for(r"http://127\.0\.0\.1:\d+")
        script = example("REST").replace("http://127.0.0.1:8000", address)
        output = subprocess.check_output(
            ["sh", "-e", "-c", script], cwd=tmp_path, env=environment, text=True, timeout=300
        )
    _, enrolment, *attempts = map(json.loads, output.splitlines())
    assert (enrolment["is_active"], enrolment["samples"]) == (True, 3)
    assert [(each["decision"], each["external_id"]) for each in attempts] == [("match", "A-1")] * 2


def test_the_python_example_finds_a_match(tmp_path):
    write_images(tmp_path)
    result = run("python", "-c", example("Python"), folder=tmp_path)
    assert result.stdout == "True\n", result.stderr
