from http import HTTPStatus


class Refusal(Exception):  # noqa: N818
    """The one error that services raise. `message` is for people and `code` for programs."""

    def __init__(self, code: str, message: str, status: int = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "detail": self.message}
