"""When a decision is taken off an operator's screen."""

from django.conf import settings

# Each step is a frame with or without a wrist, a click on Capture, or the coming of its decision.
_PLAY = """async ([source, steps]) => {
    const module = await import(URL.createObjectURL(new Blob([source], {type: "text/javascript"})));
    const outcome = document.querySelector("#outcome");
    const does = {
        wrist: () => module.notePresence(true),
        empty: () => module.notePresence(false),
        lost: module.notePreviewLost,
        capture: module.noteCapture,
        decision: () => outcome.innerHTML = "Match<template data-when-cleared>Ready</template>",
    };
    for (const step of steps) does[step]();
    return outcome.innerText;
}"""


def test_a_decision_stays_for_its_own_wrist_and_for_no_other(page):
    source = (settings.FRONTEND / "static/verdict.js").read_text()
    page.set_content('<div id="outcome"></div>')
    for steps, shown in {
        "wrist capture decision wrist empty wrist": "Match",
        "wrist capture decision empty empty": "Ready",
        "wrist capture decision lost": "Ready",
        "empty capture empty decision wrist wrist wrist": "Match",
        "empty capture decision wrist wrist empty empty": "Ready",
        "empty capture decision empty wrist wrist": "Ready",
        "wrist capture empty empty decision empty": "Match",
        "wrist capture empty empty decision wrist wrist": "Ready",
    }.items():
        assert page.evaluate(_PLAY, [source, steps.split()]) == shown, steps
