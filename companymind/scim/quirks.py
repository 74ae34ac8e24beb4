"""What Entra sends beyond the RFCs, put into the shapes that they describe."""

from typing import Any

from scim2_models import ScimPolicy

# It removes a group's members by a list of values, and adds to `emails[type eq "work"]` before there is one.
POLICY = ScimPolicy(
    unknown=ScimPolicy.Unknown.ignore,
    remove_value_as_filter=ScimPolicy.RemoveValue.apply,
    unmatched_path_filter=ScimPolicy.UnmatchedPathFilter.create,
)


def mended(body: dict[str, Any]) -> dict[str, Any]:
    if isinstance(operations := body.get("Operations"), list):
        return body | {"Operations": [_with_proper_value(one) for given in operations for one in _with_paths(given)]}
    return {name: _whole_managers(value) for name, value in body.items()}


def _with_paths(operation: Any) -> list[Any]:
    """It may leave the path out, and write paths as the keys of the value."""
    match operation:
        case {"value": dict(values)} if not operation.get("path"):
            paths = [key for key in values if "[" in key or key.endswith("manager")]
            rest = {key: _whole_managers(value) for key, value in values.items() if key not in paths}
            return [
                *[operation | {"value": rest}] * bool(rest or not paths),
                *(operation | {"path": key, "value": values[key]} for key in paths),
            ]
    return [operation]


def _with_proper_value(operation: Any) -> Any:
    """A manager may come as a bare id, where the RFC wants an object, and a cleared field as an empty text."""
    match operation:
        case {"path": str(path), "value": ""} if path != "userName":
            return {"op": "remove", "path": path.removesuffix(".value")}
        case {"path": str(path), "value": str(id)} if path.endswith("manager"):
            return operation | {"value": {"value": id}}
    return operation


def _whole_managers(extension: Any) -> Any:
    match extension:
        case {"manager": str(id)}:
            return extension | {"manager": {"value": id}}
    return extension
