from django.urls import path, re_path

from devicebridge.protocol import PAIRING_PATH, STATION_PATH
from webapp.sockets.base import SocketConsumer
from webapp.sockets.bridge import BridgeConsumer, PairingConsumer
from webapp.sockets.embedded import EmbeddedPreviewConsumer
from webapp.sockets.kiosk import KioskConsumer
from webapp.sockets.viewer import ViewerConsumer

socket_patterns = [
    path(PAIRING_PATH, PairingConsumer.as_asgi()),
    path(STATION_PATH, BridgeConsumer.as_asgi()),
    path("ws/v1/preview/<uuid:station_id>/", ViewerConsumer.as_asgi()),
    path("ws/v1/embedded-preview/<token>/", EmbeddedPreviewConsumer.as_asgi()),
    path("ws/v1/kiosk/<token>/", KioskConsumer.as_asgi()),
    re_path("", SocketConsumer.as_asgi()),
]
