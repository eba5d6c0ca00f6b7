"""The main job on real inner wrists, through a bridge and the browser."""

from ml.images import encode_png, read_image
from tests.browser import steps
from tests.support.processes import LINK, Process, eventually


def test_real_inner_wrists_match_themselves_and_not_each_other(page, real_data, tmp_path):
    own = [path.read_bytes() for path in sorted((real_data / "pi-frames/one-wrist").iterdir())]
    whole = read_image(real_data / "inner-wrist.png")
    inner = [encode_png(whole[:, cut:]) for cut in (0, 8, 16)]
    forearm = encode_png(whole[170:])
    rounds = [
        (own[:left_out] + own[left_out + 1 :], own[left_out], forearm) for left_out in range(4)
    ]
    rounds.append((inner, forearm, own[0]))
    (tmp_path / "frames").mkdir()
    files = [file for samples, probe, stranger in rounds for file in (*samples, probe, stranger)]
    for number, file in enumerate(files):
        (tmp_path / f"frames/{number:02}.png").write_bytes(file)

    with Process(
        "carpus", "demo", "--port", 0, "--camera", "folder:frames", folder=tmp_path
    ) as demo:
        link = demo.wait_for(LINK)
        demo.wait_for("Connected to")
        page.goto(link)
        eventually(lambda: steps.preview_brightness(page) > 30)
        for number in range(len(rounds)):
            steps.add_person(page, "Ada Example", f"A-{number}")
            person = page.url
            steps.press(page, "Record consent")
            steps.enrol(page)
            for decision in ("Match", "No match"):
                steps.capture(page)
                steps.expect_decision(page, decision)
            page.goto(person)
            page.get_by_role("link", name="Erase").click()
            steps.press(page, "Erase for good")
