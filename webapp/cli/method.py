from argparse import ArgumentParser


def add_method_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=["carpus"],
        default="carpus",
        help="the engine, with the model in CARPUS_MODEL_DIR if that is set",
    )
