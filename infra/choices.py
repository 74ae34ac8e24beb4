"""Enumerations in published schemas."""

from typing import Any

from pydantic import GetCoreSchemaHandler


class Inline:
    """A schema lists the values in place. As a named component, one module's `State` would collide with another's."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return {name: value for name, value in handler(source).items() if name != "ref"}
