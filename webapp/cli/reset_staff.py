from argparse import ArgumentParser, Namespace

from webapp.cli.site import open_existing
from webapp.site import SiteError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("username")
    parser.add_argument("--admin", action="store_true", help="also make them an active admin")


def run(options: Namespace) -> None:
    open_existing()
    from webapp.accounts import services
    from webapp.accounts.models import Staff
    from webapp.accounts.roles import Role
    from webapp.audit.trail import COMMAND_LINE

    if not (staff := Staff.objects.filter(username__iexact=options.username).first()):
        known = ", ".join(Staff.objects.values_list("username", flat=True)) or "nobody"
        raise SiteError(f"Nobody is called {options.username}. The staff are {known}.")
    if options.admin:
        services.change_staff(staff=staff, role=Role.ADMIN, is_active=True, actor=COMMAND_LINE)
    path = services.reset_staff(staff=staff, actor=COMMAND_LINE)
    print(f"Open this path on the site within a day. It works once:\n\n  {path}")
