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


def declare_one_body_format(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Declare a form for a body that may have a file, and JSON for any other.

    Given several formats, generated clients write the body in one and label it as another.
    """
    for operations in result["paths"].values():
        for operation in operations.values():
            if body := operation.get("requestBody"):
                schema = next(iter(body["content"].values()))["schema"]
                name = schema["$ref"].rpartition("/")[2]
                fields = result["components"]["schemas"][name]["properties"]
                body["content"] = _content(schema, fields)
    return result


def drop_empty_defaults(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Leave out a default that only stands for "not given", and that its own field would refuse."""
    for component in result["components"]["schemas"].values():
        for field in component.get("properties", {}).values():
            if field.get("default") == "":
                del field["default"]
    return result


def _content(schema: dict[str, str], fields: dict[str, Any]) -> dict[str, Any]:
    if not any(field.get("items", field).get("format") == "binary" for field in fields.values()):
        return {"application/json": {"schema": schema}}
    # A form repeats a list's field. Swagger UI would join the values with commas.
    lists = [name for name in fields if fields[name].get("type") == "array"]
    encoding = {name: {"style": "form", "explode": True} for name in lists}
    return {"multipart/form-data": {"schema": schema, "encoding": encoding}}
