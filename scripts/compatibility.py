"""Whether a program that was written against one release's OpenAPI and tool schemas still works with another's."""

from collections.abc import Iterator
from typing import Any

from drf_spectacular.generators import SchemaGenerator

from agents.tools import TOOLS
from tenants.models import Role

Json = dict[str, Any]

_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")


def openapi() -> Json:
    return SchemaGenerator().get_schema(public=True)


def tools() -> Json:
    return {
        name: {
            "role": tool.role.value,
            "effect": tool.effect.value,
            "for_people": tool.for_people,
            "arguments": tool.arguments_schema,
            "returns": tool.returns.model_json_schema(mode="serialization"),
        }
        for name, tool in sorted(TOOLS.items())
    }


def breaks_in_tools(old: Json, new: Json) -> Iterator[str]:
    for name, was in old.items():
        if (now := new.get(name)) is None:
            yield f"{name}: removed"
            continue
        if not Role(was["role"]).includes(now["role"]):
            yield f"{name}: needs a higher role"
        if was["effect"] != now["effect"]:
            yield f"{name}: its effect changed"
        if now["for_people"] and not was["for_people"]:
            yield f"{name}: no longer offered over MCP"
        for part in ("arguments", "returns"):
            comparison = _Comparison(was[part], now[part], is_input=part == "arguments")
            yield from comparison.breaks(was[part], now[part], f"{name} {part}")


def breaks_in_openapi(old: Json, new: Json) -> Iterator[str]:
    inputs, outputs = _Comparison(old, new, is_input=True), _Comparison(old, new, is_input=False)
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            where = f"{method.upper()} {path}"
            if (now := new["paths"].get(path, {}).get(method)) is None:
                yield f"{where}: removed"
                continue
            if was["operationId"] != now["operationId"]:
                yield f"{where}: its operationId changed"
            if any(way not in now.get("security", [{}]) for way in was.get("security", [{}])):
                yield f"{where}: a way to sign in was removed"
            yield from inputs.breaks(_parameters(was), _parameters(now), f"{where} parameters")
            bodies = was.get("requestBody", {}), now.get("requestBody", {})
            if bodies[1].get("required") and not bodies[0].get("required"):
                yield f"{where}: a body is now required"
            yield from inputs.breaks_in_content(*bodies, f"{where} body")
            for status, reply in was["responses"].items():
                if status in now["responses"]:
                    yield from outputs.breaks_in_content(reply, now["responses"][status], f"{where} {status}")
                else:
                    yield f"{where}: no longer answers {status}"


def _parameters(operation: Json) -> Json:
    """As the schema of one object."""
    named = {f"{one['in']}:{one['name']}": one for one in operation.get("parameters", ())}
    return {
        "type": "object",
        "properties": {name: one["schema"] for name, one in named.items()},
        "required": [name for name, one in named.items() if one.get("required")],
    }


class _Comparison:
    """An input must still take all that it took. An output must keep its fields, and give no new type of value."""

    def __init__(self, old_root: Json, new_root: Json, *, is_input: bool) -> None:
        self._old_root, self._new_root, self._is_input = old_root, new_root, is_input
        self._open: list[tuple[Json, Json]] = []  # schemas can refer to themselves

    def breaks_in_content(self, old: Json, new: Json, where: str) -> Iterator[str]:
        for media_type, was in old.get("content", {}).items():
            if now := new.get("content", {}).get(media_type):
                yield from self.breaks(was["schema"], now["schema"], where)
            else:
                yield f"{where}: {media_type} was removed"

    def breaks(self, old: Json, new: Json, where: str) -> list[str]:
        if (old, new) in self._open:
            return []
        self._open.append((old, new))
        olds, news = list(_forms(old, self._old_root)), list(_forms(new, self._new_root))
        found = []
        # Each form that is sent needs one that receives it. Of several, the nearest is reported.
        for sent in olds if self._is_input else news:
            fitting = [one for one in (news if self._is_input else olds) if _takes_type(one, sent)]
            pairs = [(sent, one) if self._is_input else (one, sent) for one in fitting]
            verb = "no longer takes" if self._is_input else "may now be"
            unmatched = [f"{where}: {verb} {sent.get('type', 'anything')}"]
            found += min((list(self._breaks_in_form(*pair, where)) for pair in pairs), key=len, default=unmatched)
        self._open.pop()
        return found

    def _breaks_in_form(self, old: Json, new: Json, where: str) -> Iterator[str]:
        for name, was in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.breaks(was, new["properties"][name], f"{where}.{name}")
            else:
                yield f"{where}.{name}: removed"
        for part in ("items", "additionalProperties"):
            if isinstance(old.get(part), dict) or isinstance(new.get(part), dict):
                was, now = (one[part] if isinstance(one.get(part), dict) else {} for one in (old, new))
                yield from self.breaks(was, now, f"{where}[]")
        required = set(old.get("required", ())), set(new.get("required", ()))
        if self._is_input:
            yield from (f"{where}.{name}: now required" for name in sorted(required[1] - required[0]))
            yield from (f"{where}: {what}" for what in _narrowings(old, new))
        else:
            optional = (required[0] - required[1]) & set(new.get("properties", ()))
            yield from (f"{where}.{name}: may now be absent" for name in sorted(optional))
            if old.get("format") and old["format"] != new.get("format"):
                yield f"{where}: its format changed"
        if "enum" in old and "enum" in new:
            yield from (f"{where}: {value!r} was removed" for value in old["enum"] if value not in new["enum"])


def _narrowings(old: Json, new: Json) -> Iterator[str]:
    for limit in (*_UPPER, *_LOWER):
        sign = 1 if limit in _UPPER else -1
        if limit in new and (limit not in old or sign * new[limit] < sign * old[limit]):
            yield f"{limit} is stricter"
    for rule in ("pattern", "format"):
        if rule in new and new[rule] != old.get(rule):
            yield f"its {rule} changed"
    if "enum" in new and "enum" not in old:
        yield "takes only certain values now"
    if "default" in old and old["default"] != new.get("default"):
        yield "its default changed"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield "no longer takes other fields"


def _takes_type(receiver: Json, sent: Json) -> bool:
    return receiver.get("type") in (None, sent.get("type"), {"integer": "number"}.get(sent.get("type", "")))


def _forms(schema: Json, root: Json) -> Iterator[Json]:
    """A schema's alternatives, each with one type and no reference."""
    rest = {key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        yield from _forms(target | rest, root)
    elif "allOf" in schema:
        yield from _forms({key: value for part in schema["allOf"] for key, value in part.items()} | rest, root)
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from _forms(rest | choice, root)
    elif isinstance(schema.get("type"), list):
        yield from (schema | {"type": one} for one in schema["type"])
    else:
        yield schema | {"enum": [schema["const"]]} if "const" in schema else schema
