from tests.deployment.sites import new_key, serving
from tests.support.processes import eventually


def test_an_alert_that_a_kill_cuts_off_is_sent_after_the_restart(tmp_path, receiver):
    key = new_key(tmp_path)
    with serving(tmp_path, key) as api:
        api.post("recipients/", json={"name": "Phone", "url": f"ntfy://{receiver.address}/topic"})
        receiver.gate.clear()
        api.post("lockdown/")
        eventually(lambda: receiver.posts)
        api.delete("lockdown/")
        api.server.popen.kill()
    receiver.posts.clear()
    receiver.gate.set()
    with serving(tmp_path, key):
        eventually(lambda: receiver.posts)
    lines = receiver.posts[0].json["message"].splitlines()
    assert [line.split(") ")[1] for line in lines] == [
        "locked down the whole site.",
        "lifted the lockdown of the whole site.",
    ]
