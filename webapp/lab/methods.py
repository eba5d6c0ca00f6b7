"""The methods that this site offers."""

from ml.methods import METHODS, OWN_MATCHER
from webapp.core.errors import Refusal
from webapp.lab.models import Matcher

NAME_ERRORS = {"invalid": "Use only the letters A to Z, digits and hyphens, with no spaces."}


def method_choices() -> list[tuple[str, str]]:
    own = {str(matcher): "Added by an admin" for matcher in Matcher.objects.only("name")}
    return [(name, f"{name} · {about}") for name, about in (METHODS | own).items()]


def own_matcher_content(method: str) -> bytes:
    if not (matcher := Matcher.objects.filter(pk=method.removeprefix(OWN_MATCHER)).first()):
        raise Refusal("not_found", f"This site has no matcher called {method}.")
    return bytes(matcher.content)
