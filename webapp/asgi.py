import os

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
# Django's own ASGI handler starts a thread and a database connection for each request, and holds
# a streamed export in memory.
pages = WSGIMiddleware(get_wsgi_application(), workers=48)  # type: ignore[arg-type]

# These need Django's apps loaded.
from webapp.api.person_paths import EncodedSlashMiddleware  # noqa: E402
from webapp.core.request_limits import RequestLimitMiddleware  # noqa: E402
from webapp.sockets.routing import socket_patterns  # noqa: E402

application = ProtocolTypeRouter(
    {
        "http": RequestLimitMiddleware(EncodedSlashMiddleware(pages)),
        "websocket": CookieMiddleware(URLRouter(socket_patterns)),
    }
)
