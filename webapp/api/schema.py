"""What the OpenAPI schema says of every call."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view

_ERROR = {
    "type": "object",
    "required": ["code", "detail"],
    "properties": {
        "code": {"type": "string", "description": "The cause, for programs."},
        "detail": {"type": "string", "description": "The cause and its cure, for people."},
    },
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": {"type": "string"},
    "description": "A request that is repeated with the same key within a day has one effect.",
}


def summaries(**of_action: str) -> Any:
    """Give a summary to each of these actions of a view set."""
    return extend_schema_view(
        **{action: extend_schema(summary=summary) for action, summary in of_action.items()}
    )


def add_errors_and_idempotency_key(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Add the error answers and the Idempotency-Key header to the OpenAPI schema."""
    result["components"]["schemas"]["Error"] = _ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for method, operation in operations.items():
            operation["responses"] |= {
                "4XX": {"description": "Refused. Nothing was changed.", "content": content},
                "503": {"description": "Busy or out of service. Try again.", "content": content},
            }
            if method == "post":
                operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
    return result


def send_lists_as_repeated_fields(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Say that a form repeats a list's field. Swagger UI would join the values with commas."""
    for operations in result["paths"].values():
        for operation in operations.values():
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                name = body["schema"]["$ref"].rpartition("/")[2]
                fields = result["components"]["schemas"][name]["properties"]
                lists = [field for field in fields if fields[field].get("type") == "array"]
                if lists and media_type != "application/json":
                    body["encoding"] = {
                        field: {"style": "form", "explode": True} for field in lists
                    }
    return result
