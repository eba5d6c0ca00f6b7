"""The options that choose a method, for the commands that only read images."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ml.errors import MatcherError
from ml.method import Method
from ml.methods import METHODS, OWN_MATCHER, SHIPPED, load_method, load_own_matcher
from webapp.site import has_site

DEFAULT = "carpus"


def add_method_arguments(parser: ArgumentParser, several: bool = False) -> None:
    choices = f"{', '.join(METHODS)}, a TFLite file, or tflite:NAME from the Lab"
    if several:
        parser.add_argument("--method", action="append", help=f"{choices}. Repeat it for several.")
    else:
        parser.add_argument("--method", default=DEFAULT, help=choices)
    parser.add_argument(
        "--weights", type=Path, default=SHIPPED, metavar="DIR", help="from `carpus train --method`"
    )


def chosen_method(name: str, weights: Path) -> Method[Any]:
    file = Path(name.removeprefix(OWN_MATCHER))
    if name not in METHODS and (file.is_file() or file.suffix.lower() == ".tflite"):
        try:
            return load_own_matcher(file.stem, file.read_bytes(), weights)
        except MatcherError as error:
            raise MatcherError(f"{file}: {error}") from error
    if name.startswith(OWN_MATCHER) and has_site():
        from webapp.cli.site import open_database

        open_database()
        from webapp.lab.methods import own_matcher_content

        return load_own_matcher(str(file), own_matcher_content(name), weights)
    return load_method(name, weights)
