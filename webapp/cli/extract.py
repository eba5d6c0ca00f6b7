from argparse import ArgumentParser, Namespace
from pathlib import Path

from ml.images import read_image
from webapp.cli.method import add_method_arguments, chosen_method


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE")
    parser.add_argument("file", type=Path, metavar="FILE", help="it is not encrypted")
    add_method_arguments(parser)


def run(options: Namespace) -> None:
    template = chosen_method(options.method, options.weights).extract(read_image(options.image))
    print(f"{options.file.write_bytes(template.to_bytes())} bytes written to {options.file}")
