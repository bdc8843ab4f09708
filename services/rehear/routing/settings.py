"""A service's place in a group, as the command line gives it."""

import ipaddress
import re
from contextlib import suppress
from typing import NamedTuple

from rehear.api import wire
from rehear_streams.domain.errors import InvalidInputError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_URL = re.compile(
    r"https?://(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]{1,253}))(?::(?P<port>[0-9]{1,5}))?"
)


class GroupSettings(NamedTuple):
    name: str
    url: str
    """Where the other members reach this one."""


def group_settings(name: str, advertise: str, listening_on: str) -> GroupSettings:
    if not _NAME.fullmatch(name):
        raise InvalidInputError("group: must be up to 100 letters, digits, periods, _ and -")
    url = advertise.lower().removesuffix("/")
    if not ((parts := _URL.fullmatch(url)) and 0 < int(parts["port"] or 1) < 1 << 16):
        raise InvalidInputError("advertise: must look like http://10.0.0.5:8377, with no path")
    host, unspecified = parts["six"] or parts["name"], False
    with suppress(ValueError):
        unspecified = ipaddress.ip_address(host).is_unspecified
    if unspecified:
        raise InvalidInputError(f"advertise: {host} is no address that other members can reach")
    if wire.is_loopback(listening_on) and not wire.is_loopback(host):
        raise InvalidInputError(
            f"advertise: a service on loopback cannot be reached as {host}; give --host too"
        )
    return GroupSettings(name, url)
