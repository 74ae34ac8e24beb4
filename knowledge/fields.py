"""JSON columns that hold a typed value, and lookups for those that list a row's sources."""

from typing import Any

from django.db import models
from pydantic import TypeAdapter


class TypedField(models.JSONField):
    """Gives and takes values of a type that Pydantic can validate. To migrations it is plain JSON."""

    def __init__(self, type: Any = Any, **options: Any) -> None:
        super().__init__(**options)
        self._adapter: TypeAdapter[Any] = TypeAdapter(type)

    def deconstruct(self) -> Any:
        name, _, arguments, options = super().deconstruct()
        return name, "django.db.models.JSONField", arguments, options

    def clone(self) -> Any:
        return models.JSONField(**self.deconstruct()[3])

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return None if value is None else self._adapter.validate_json(value)

    def to_python(self, value: Any) -> Any:
        return None if value is None else self._adapter.validate_python(value)

    def get_prep_value(self, value: Any) -> Any:
        return self._adapter.dump_python(value, mode="json")


class _SourcesLookup(models.Lookup):
    """Compares a JSON list of resource numbers with a `Bitmap`, in time that does not grow with the bitmap."""

    prepare_rhs = False
    template: str

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        items = "json_each" if connection.vendor == "sqlite" else "jsonb_array_elements_text"
        numbers = f"SELECT 1 FROM {items}({column}) AS value WHERE substr(%s, CAST(value AS integer) + 1, 1)"
        return self.template.format(numbers), (*parameters, self.rhs.mask, b"\x01")


@models.JSONField.register_lookup
class AllIn(_SourcesLookup):
    lookup_name, template = "all_in", "NOT EXISTS ({} <> %s)"


@models.JSONField.register_lookup
class AnyIn(_SourcesLookup):
    lookup_name, template = "any_in", "EXISTS ({} = %s)"
