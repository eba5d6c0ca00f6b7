import json
import logging
import subprocess

import httpx

from benchmarks.running_site import running_site
from tests.support.frames import ADA, png
from tests.support.processes import BIN, Process, run
from webapp.core.logs import SecretsFilter


def test_djangos_deployment_check_is_clean_under_tls(tmp_path):
    for variables in (
        {"CARPUS_CERTIFICATE": "site.pem"},
        {"CARPUS_PUBLIC_URL": "https://door.test"},
    ):
        result = run("carpus", "check", "--deploy", folder=tmp_path, **variables)
        assert "no issues (0 silenced)" in result.stdout, result.stderr


def test_behind_a_proxy_the_site_is_secure_and_logs_json_without_names(tmp_path):
    key = run("carpus", "api-key", "create", "k", "--role", "admin", folder=tmp_path).stdout.strip()
    variables = {"CARPUS_PUBLIC_URL": "https://door.test", "CARPUS_LOG_LEVEL": "info"}
    with Process("carpus", "serve", "--port", 0, folder=tmp_path, **variables) as server:
        headers = {"Host": "door.test", "Authorization": f"Bearer {key}"}
        with httpx.Client(base_url=server.wait_for(r"http://127\S+"), headers=headers) as client:
            page = client.get("sign-in/")
            assert "Secure" in page.headers["Set-Cookie"]
            assert "max-age" in page.headers["Strict-Transport-Security"]
            client.post("api/v1/people/", json={"external_id": "1", "name": "Ada Example"})
            attempt = client.post("api/v1/identify/", files={"image": png(ADA, 0)}).json()
            assert attempt["url"].startswith("https://door.test/")
    lines = [json.loads(line) for line in server.lines if line.startswith("{")]
    assert [line["message"] for line in lines] == ["person.added", "decided"]
    assert not any(secret in server.output for secret in ("Ada", key))


def test_links_and_passwords_are_taken_out_of_the_log():
    text = "/kiosk/kiosk_1f/ /sign-in/3/abc-def/ /set-up/x:y/ redis://:hunter2@host/0 /people/"
    record = logging.makeLogRecord({"msg": "%s", "args": (text,), "request": object()})
    SecretsFilter().filter(record)
    assert (
        record.getMessage()
        == "/kiosk/***/ /sign-in/3/***/ /set-up/***/ redis://:***@host/0 /people/"
    )
    assert not hasattr(record, "request")


def test_schemathesis_finds_no_server_error(tmp_path):
    with running_site() as site:
        site.api.enrolled("Ada", png(ADA, 0))
        # It would otherwise revoke its own key, or send messages to an address that it made up.
        spared = "DELETE /api/v1/keys|POST /api/v1/(webhooks|recipients)/$"
        command = [BIN / "schemathesis", "run", f"{site.addresses[0]}/api/schema/?format=json"]
        command += ["--header", f"Authorization: Bearer {site.key}", "--exclude-name-regex", spared]
        command += ["--checks", "not_a_server_error,response_schema_conformance", "--seed", "1"]
        command += ["--phases", "fuzzing", "--max-examples", "12", "--suppress-health-check", "all"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stdout[-6000:]
