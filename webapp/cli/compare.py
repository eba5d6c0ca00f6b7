import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ml import PoorFrameError
from ml.images import read_image
from webapp.cli.method import add_method_arguments, chosen_method

_EXIT_STATUS = {"match": 0, "no_match": 1, "retry": 2}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, metavar="A")
    parser.add_argument("probe", type=Path, metavar="B")
    add_method_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the decision and score as JSON")
    parser.epilog = "Exits 0 on a match, 1 on no match, and 2 on a poor frame or an error."


def run(options: Namespace) -> int:
    frames = [(path, read_image(path)) for path in (options.reference, options.probe)]
    method = chosen_method(options.method, options.weights)
    templates = []
    for path, frame in frames:
        try:
            templates.append(method.extract(frame))
        except PoorFrameError as error:
            advice = f"{path}: {error}"
            return _report(options, "retry", advice, score=None, reason=error.flaw, advice=advice)
    score = method.compare(templates[1], templates[:1])
    decision = "match" if score >= method.threshold else "no_match"
    detail = f"score {score:.3g}, threshold {method.threshold:.3g}"
    return _report(options, decision, detail, score=score, threshold=method.threshold)


def _report(options: Namespace, decision: str, detail: str, **fields: object) -> int:
    print(json.dumps({"decision": decision, **fields}) if options.json else f"{decision}: {detail}")
    return _EXIT_STATUS[decision]
