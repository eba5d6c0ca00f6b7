import os
import warnings

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
pages = get_asgi_application()
# WhiteNoise streams its few small files synchronously, which is harmless.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume")

# These need Django's apps loaded.
from webapp.core.body_limit import BodyLimit  # noqa: E402
from webapp.stations.routing import socket_patterns  # noqa: E402

application = ProtocolTypeRouter(
    {"http": BodyLimit(pages), "websocket": CookieMiddleware(URLRouter(socket_patterns))}
)
