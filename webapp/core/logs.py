import logging
import re

_SECRET = re.compile(
    r"(/(?:sign-in/\d+|set-up|kiosk|embedded-preview)/|://[^/@\s]*:(?=\S*@))[^\s/@]+"
)


class SecretsFilter(logging.Filter):
    """Blank out one-time links and passwords in log lines.

    Django logs the path of a failed request, and that may be a one-time link.
    """

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = _SECRET.sub(r"\1***", record.getMessage()), ()
        vars(record).pop("request", None)
        return True
