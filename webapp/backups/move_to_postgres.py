"""Move an embedded site to PostgreSQL."""

from django.conf import settings
from django.db import connection, connections

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.backups import tables
from webapp.core.database import write_transaction
from webapp.core.models import SiteRecord
from webapp.core.server_lock import exclusive_server_lock
from webapp.site import SiteError, wrong_key
from webapp.startup import migrate, require_latest

_EMBEDDED = "embedded"


def move_to_postgres() -> str:
    """Copy the site into PostgreSQL, and return where its old file now is."""
    site = settings.SITE
    with exclusive_server_lock():
        migrate(_EMBEDDED)
        if SiteRecord.objects.using(_EMBEDDED).get().key_fingerprint != site.fingerprint:
            raise wrong_key(site)
        has_tables = SiteRecord._meta.db_table in connection.introspection.table_names()
        if has_tables and SiteRecord.objects.exists():
            raise SiteError("The database in DATABASE_URL already holds a site. Use an empty one.")
        migrate()
        with tables.snapshot(_EMBEDDED), write_transaction():
            tables.load(tables.dump(_EMBEDDED))
            require_latest()
            trail.record(trail.COMMAND_LINE, Action.SITE_MOVED)
        connections[_EMBEDDED].close()
        # A server that is started without DATABASE_URL must not go on with the old rows.
        return str(site.database.rename(site.database.with_suffix(".moved")))
