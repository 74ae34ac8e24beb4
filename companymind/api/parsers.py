import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework import parsers

from infra.errors import Invalid


class LargeJSONParser(parsers.BaseParser):
    """Every body is an object, and a bad one gets an error that says where it went wrong.

    It may be as large as an upload: DRF applies Django's limit on bodies only to subclasses of its own parser.
    """

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            body = json.loads(stream.read())
        except RecursionError:
            raise Invalid("The JSON body is nested too deeply. Send a flatter one.", code="malformed_json") from None
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON ({error}). Correct it.", code="malformed_json") from None
        if not isinstance(body, dict):
            raise Invalid("The body must be a JSON object, such as {}.")
        return body


class JSONParser(LargeJSONParser, parsers.JSONParser):
    """The same, within Django's limit on bodies."""
