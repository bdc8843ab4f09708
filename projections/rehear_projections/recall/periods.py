"""The stretch of time that a query names, such as "in May 2023" or "two weeks ago"."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {"a": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3, "several": 4} | {
    word: number for number, word in enumerate(_NUMBERS, 1)
}
_DAYS_IN = {"day": 1, "night": 1, "weekend": 7, "week": 7, "month": 30, "year": 365}

_MONTH = "(?P<month>{})".format("|".join(f"{m[:3]}(?:{m[3:]})?" for m in _MONTHS))
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = r"(?P<count>\d{{1,3}}|{})".format("|".join(sorted(_COUNTS, key=len, reverse=True)))
_UNIT = "(?P<unit>{})s?".format("|".join(_DAYS_IN))

Days = tuple[date, date]
"""The first day, and the day after the last."""
Parts = dict[str, str]


class Period(NamedTuple):
    start: float
    end: float
    span: tuple[int, int]
    """Where the query names it."""


def period(query: str, now: datetime) -> Period | None:
    """By the most exact expression. Without a year, a date is the latest that has begun."""
    for pattern, read in _EXPRESSIONS:
        if found := pattern.search(query):
            parts = {name: part.lower() for name, part in found.groupdict().items() if part}
            try:
                days = read(parts, now.date())
                start, end = (datetime.combine(d, time(), now.tzinfo).timestamp() for d in days)
            except (ValueError, OverflowError, KeyError):  # 31 June, or 999 years ago
                continue
            return Period(start, end, found.span())
    return None


def _on_calendar(parts: Parts, today: date) -> Days:
    if "month" not in parts:
        return date(int(parts["year"]), 1, 1), date(int(parts["year"]) + 1, 1, 1)
    name, day = parts["month"], int(parts.get("day", 1))
    month = int(name) if name.isdigit() else [m[:3] for m in _MONTHS].index(name[:3]) + 1
    year = int(parts.get("year", today.year - ((month, day) > (today.month, today.day))))
    first = date(year, month, day)
    if "day" in parts:
        return first, first + timedelta(1)
    return first, (first + timedelta(31)).replace(day=1)


def _ago(parts: Parts, today: date) -> Days:
    """Speakers round, so it reaches half a unit to either side."""
    unit = _DAYS_IN[parts["unit"]]
    middle = today - timedelta(_count(parts) * unit)
    return middle - timedelta(unit // 2), middle + timedelta(unit // 2 + 1)


def _lately(parts: Parts, today: date) -> Days:
    """Up to today, since last week is often spoken of in this one."""
    units = _count(parts) + (0.5 if parts["which"] == "last" else 0)
    return today - timedelta(units * _DAYS_IN[parts["unit"]]), today + timedelta(1)


def _named_day(parts: Parts, today: date) -> Days:
    name = parts["name"]
    if name in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(name)) % 7 or 7
    else:
        back = 1 if name == "yesterday" else 0
    return today - timedelta(back), today - timedelta(back - 1)


def _count(parts: Parts) -> int:
    count = parts.get("count", "1")
    return int(count) if count.isdigit() else _COUNTS[count]


_EXPRESSIONS: list[tuple[re.Pattern[str], Callable[[Parts, date], Days]]] = [
    (re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE | re.ASCII), read)
    for pattern, read in (
        (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _on_calendar),
        (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _on_calendar),
        (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _on_calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _on_calendar),
        (rf"(?:in|during|of|last|early|late|mid)[ -]{_MONTH}", _on_calendar),
        (rf"{_COUNT} {_UNIT} ago", _ago),
        (rf"(?P<which>last|past|this) (?:{_COUNT} )?{_UNIT}", _lately),
        (rf"(?:last|past) (?P<name>{'|'.join(_WEEKDAYS)})", _named_day),
        (r"(?P<name>yesterday|today)", _named_day),
        (rf"(?:in|during|of|summer|winter|spring|autumn|fall) {_YEAR}", _on_calendar),
    )
]
