"""The HTTP wire format shared by service and client: paths, limits and encoding."""

import functools
import ipaddress
import re
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from rehear.api.calls import Call
from rehear_streams.domain.errors import InvalidInputError

MAX_BODY_BYTES = 8 << 20
"""Above the largest turn, which is 1 MiB of characters that JSON writes as six bytes each."""
MAX_TURNS = 10_000
TIMEOUT_HEADER = "Rehear-Timeout"
GROUP_PATH = "/group/"
"""Begins the paths on which the members of a group call each other."""
KEY_SHAPE = re.compile(r"[!-~]{1,512}")
"""The API keys that are valid in an HTTP header."""

_ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)


def path_of(kind: type[Call[Any]]) -> str:
    return f"/v1/{kind.name}"


@functools.cache
def result_of(kind: type[Call[Any]]) -> TypeAdapter[Any]:
    """The result type that a call names as its generic parameter."""
    generics = (getattr(base, "__pydantic_generic_metadata__", None) for base in kind.__mro__)
    [result] = next(generic["args"] for generic in generics if generic and generic["args"])
    return TypeAdapter(result)


def encoded(value: object, *, exclude_unset: bool = False) -> bytes:
    """Encode as JSON. Infinity becomes a string; pydantic's null would corrupt a policy."""
    plain = _ANYTHING.dump_python(value, exclude_unset=exclude_unset)
    return to_json(plain, bytes_mode="base64", inf_nan_mode="strings")


def is_loopback(host: str) -> bool:
    """Decided without a DNS lookup, because a name's owner controls what it resolves to."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def fields_in(body: bytes) -> dict[str, Any]:
    """The JSON object in a request's body. An empty body has no fields."""
    try:
        fields = from_json(body or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise InvalidInputError(f"the body is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidInputError("the body must be a JSON object")
    return fields
