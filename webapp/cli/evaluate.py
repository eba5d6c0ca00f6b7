from argparse import ArgumentParser, Namespace
from pathlib import Path

from ml import Engine
from ml.evaluation import evaluate
from ml.evaluation.scores import write_scores
from webapp.cli.method import add_method_argument


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="one folder of images per hand")
    add_method_argument(parser)
    parser.add_argument("--scores", type=Path, metavar="F.csv", help="write every comparison")
    parser.add_argument("--report", type=Path, metavar="F.html", help="write charts and figures")


def run(options: Namespace) -> None:
    for output in filter(None, (options.scores, options.report)):
        # A bad path should fail now, and not after the comparisons.
        output.parent.resolve(strict=True)
    engine = Engine.load()
    evaluation = evaluate(engine, options.folder)
    print(*evaluation.summary(), sep="\n")
    for rate in evaluation.rates:
        print(f"{rate.name:22} {rate.value:8.3%}   (95%: {rate.low:.3%} to {rate.high:.3%})")
    if options.scores:
        with options.scores.open("w", newline="", encoding="utf-8", errors="replace") as file:
            write_scores(evaluation, file)
    if options.report:
        from ml.evaluation.report import render_report

        report = render_report(evaluation, engine, str(options.folder))
        options.report.write_text(report, encoding="utf-8", errors="replace")
