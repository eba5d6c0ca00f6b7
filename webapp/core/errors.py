import math
from http import HTTPStatus


class Refusal(Exception):  # noqa: N818
    """The one error that services raise. `message` is for people and `code` for programs."""

    def __init__(
        self, code: str, message: str, status: int = HTTPStatus.BAD_REQUEST, retry_after: float = 0
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status
        self.headers = {"Retry-After": str(math.ceil(retry_after))} if retry_after else {}

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "detail": self.message}


def busy() -> Refusal:
    message = "The server has more work than it can do. Try again in a moment."
    return Refusal("busy", message, HTTPStatus.SERVICE_UNAVAILABLE, retry_after=1)


def gone() -> Refusal:
    message = "What this request made has since been erased or replaced."
    return Refusal("gone", message, HTTPStatus.CONFLICT)
