from argparse import ArgumentParser, Namespace

from webapp.accounts.roles import Role
from webapp.cli.site import open_database


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["create"])
    parser.add_argument("name", help="what will use the key")
    parser.add_argument("--role", choices=Role.values, required=True)


def run(options: Namespace) -> None:
    open_database()
    from webapp.accounts.models import ApiKey
    from webapp.accounts.services import create_api_key
    from webapp.audit.trail import COMMAND_LINE
    from webapp.core.models import max_length

    name = options.name[: max_length(ApiKey, "name")]
    _, key = create_api_key(name=name, role=options.role, actor=COMMAND_LINE)
    print(key)
