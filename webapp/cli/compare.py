import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ml import Engine, PoorFrameError
from ml.images import read_image
from webapp.cli.method import add_method_argument

_EXIT_STATUS = {"match": 0, "no_match": 1, "retry": 2}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, metavar="A")
    parser.add_argument("probe", type=Path, metavar="B")
    add_method_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the decision and score as JSON")
    parser.epilog = "Exits 0 on a match, 1 on no match, and 2 on a poor frame or an error."


def run(options: Namespace) -> int:
    frames = [(path, read_image(path)) for path in (options.reference, options.probe)]
    engine = Engine.load()
    templates = []
    for path, frame in frames:
        try:
            templates.append(engine.extract(frame))
        except PoorFrameError as error:
            advice = f"{path}: {error}"
            return _report(options, "retry", advice, score=None, reason=error.flaw, advice=advice)
    score = engine.compare(templates[1], templates[:1])
    decision = "match" if score >= engine.threshold else "no_match"
    detail = f"score {score:.1f}, threshold {engine.threshold:g}"
    return _report(options, decision, detail, score=score, threshold=engine.threshold)


def _report(options: Namespace, decision: str, detail: str, **fields: object) -> int:
    print(json.dumps({"decision": decision, **fields}) if options.json else f"{decision}: {detail}")
    return _EXIT_STATUS[decision]
