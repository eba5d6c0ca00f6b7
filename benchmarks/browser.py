"""Uses a site's pages and sockets as a browser would. The socket tests use it too."""

import re
from contextlib import AbstractContextManager
from typing import Any

import httpx
from websockets.sync.client import ClientConnection, connect

from devicebridge import link
from devicebridge.config import Config

_PASSWORD = "seven green doors"


class Browser(httpx.Client):
    def __init__(self, address: str, **options: Any) -> None:
        headers = {"Origin": address}
        super().__init__(
            base_url=address, headers=headers, follow_redirects=True, timeout=60, **options
        )
        self.address = address

    def submit(self, path: str, **fields: Any) -> httpx.Response:
        if not self.cookies:
            self.get("/sign-in/")
        token = next(value for name, value in self.cookies.items() if name.endswith("csrf"))
        return self.post(path, data=fields, headers={"X-CSRFToken": token})

    def set_up(self, one_time_link: str) -> None:
        self.submit(one_time_link, username="root", password=_PASSWORD, confirmation=_PASSWORD)

    def sign_in(self) -> None:
        self.submit("/sign-in/", login="root", password=_PASSWORD)

    def add_station(self, name: str) -> tuple[str, Config]:
        [code] = re.findall(r"pair_\w+", self.submit("/stations/", name=name).text)
        [station_id] = re.findall(rf'/stations/([\w-]+)/">{name}<', self.get("/stations/").text)
        return station_id, link.pair(self.address, code)

    def watch(
        self, station_id: str, origin: str | None = None
    ) -> AbstractContextManager[ClientConnection]:
        return self.open_socket(f"ws/v1/preview/{station_id}/", origin)

    def open_socket(
        self, path: str, origin: str | None = None
    ) -> AbstractContextManager[ClientConnection]:
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"Cookie": cookies, "Origin": origin or self.address}
        return connect(
            link.socket_address(self.address, path),
            additional_headers=headers,
            proxy=None,
            ping_interval=None,
        )
