"""Secrets that their own shape gives away, whatever words surround them.

Each unbounded run is possessive and can start only where its token does, so that a turn of
near misses is still read once.
"""

import re
from collections.abc import Iterator

from rehear_streams.gil import sharing_the_gil
from rehear_streams.text.patterns import Pattern

Stretch = tuple[int, int]

# No scanner that Python can import replaces these. detect-secrets lacks most model vendors' keys.
# Kingfisher's SDK knows more vendors but passes some of these (a lone AWS id, a Telegram bot's
# token), and adds 0.4 s and 70 MB to each process, which a hook would pay on every prompt.
_VENDOR_KEYS = (
    r"(?:sk|rk|pk)[-_](?:live|test|proj|ant|or|svcacct|admin|lf)[-_][\w-]{10,}+",
    r"(?:sk|xai|pplx|nvapi|key|csk|tvly|fc|pat|shpat|rnd|secret|api|tok|token)[-_][\w-]{20,}+",
    r"(?:gh[pousr]|github_pat|hf|gsk|npm|r8|whsec|ntn|sbp|lsv2|pcsk|phx|figd|glsa)_\w{16,}+",
    r"(?:lin_api|do[por]_v1|shp(?:ss|ca|pa)|sntry[su]|dckr_pat|sb_secret)_[\w-]{16,}+",
    r"(?:gl(?:pat|rt|dt|ptt)|xox[a-z]|xapp|GOCSPX|pypi|PMAK|NRAK|xkeysib|tskey|sq0[a-z]{3})"
    r"-[\w-]{10,}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}+",
    r"(?:ya29|hv[sb]|SG|dp\.(?:st|pt))\.[\w.-]{20,}(?<!\.)",
    r"(?:dapi|SK)[0-9a-f]{32}\b",
    r"(?:pscale_(?:tkn|pw|oauth)_|fo1_|nfp_|rubygems_|HRKU-|AKCp|ops_eyJ)[\w=+/-]{30,}+",
    r"pul-[0-9a-f]{40}\b|[0-9a-f]{32}-us\d\d?\b|LTAI[A-Za-z0-9]{20}\b",
    r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b",
    r"pat\w{14}\.[0-9a-f]{64}\b|\w{14}\.atlasv1\.[\w=-]{60,}+",
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}+(?![\w-])",
    r"ATATT[\w=-]{20,}+",
    r"AGE-SECRET-KEY-1\w{20,}+",
    r"\d{8,10}:AA[\w-]{30,}+",
    r"eyJ[\w-]{8,}+(?:\.[\w-]*+){1,3}\.[\w-]++",
)
_LONG_ENOUGH_FOR_A_KEY = re.compile(r"[A-Za-z0-9_.=:-][A-Za-z0-9_.=:-]{13,}+")
_VENDOR_KEY = Pattern(rf"(?<![\w-])(?:{'|'.join(_VENDOR_KEYS)})", re.ASCII)
_WORD_PREFIXES = ("key", "pat", "fc", "secret", "api", "tok")
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{12,}")

# A block that was cut short ends with its last line of base64.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----"
    r"|(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version):[^\n\\]*+))++)"
)

# Each is tried only on text that holds its cue, and its group is the secret.
_CARRIERS = tuple(
    (cue, Pattern(pattern))
    for cue, pattern in (
        ("://", r"://[^\s:/@\[]{0,128}+:(?!\d{1,5}[/?#,])([^\s/\"<>]{1,256})@(?=[\w\[])"),
        ("://", r"://([\w-]{20,256}+)@"),
        ("hooks.slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{16,}+)"),
        ("/webhooks/", r"/api/webhooks/\d++/([\w-]{16,}+)"),
        ("/bot", r"/bot(\d{8,10}:[\w-]{30,}+)"),
        ("=", r"(?i)[?&](?:key|sig|(?:x-\w{3,4}-)?signature|code|auth|jwt)=([\w%.~+/=-]{16,}+)"),
        (
            "authorization",
            r"(?i)authorization\\?[\"']?\]?[ \t]*+[:=,][ \t]*+\\?[\"']?"
            r"(?:bearer|basic|token|bot|apikey|negotiate)[ \t]++([\w.~+/=-]{6,}+)",
        ),
        ("cookie:", r"(?i)\bcookie:[ \t]*+((?:[\w.-]++=[^\s;\"']*+(?:; ?(?=[\w.-]++=))?)++)"),
        ("curl", r"\s(?:-u|--user)[ =]?[\"']?[\w.@-]{1,128}+:(?!\d+\s)([^\s\"']++)"),
        ("mysql", r"\bmysql\w{0,8} [^\n]{0,200}?(?<= )-p[\"']?([^\s\"']++)"),
        ("sshpass", r"\bsshpass -p ?[\"']?([^\s\"']++)"),
        ("redis-cli", r"\bredis-cli [^\n]{0,200}?(?<= )-a [\"']?([^\s\"']++)"),
        (" login ", r"\b(?:docker|podman|az|oc) login [^\n]{0,200}?(?<= )-p [\"']?([^\s\"']++)"),
        ("identified", r"(?i)\bidentified (?:with \w{1,40} )?by '([^'\n]{1,256})'"),
    )
)
_BEARER = re.compile(r"\b(?:[Bb]earer|BEARER|Basic)[ \t]++([\w.~+/-]{12,}+=*+)", re.ASCII)
_STAND_IN = re.compile(
    r"[$<{%\[(]|\*+$|[xX.…•]+$|(?i:your|my)[-_]|[A-Z]+(?:_[A-Z]+)+$"
    r"|(?i:password|passwd|pass|pwd|token|secret)$"
)

_CARD_START = re.compile(r"[2-6](?<![0-9A-Za-z_].)(?<![0-9A-Za-z][./-].)\d{3}(?=[ .\xa0-]?\d{4})")
_CARD_LAYOUTS = tuple(
    re.compile(layout + r"(?![0-9A-Za-z_]|[.-]\d{3}|-[A-Za-z])")
    for layout in (
        r"\d{4}([ .\xa0-])\d{4}\1\d{4}\1\d{4}",
        r"\d{4}([ .\xa0-])\d{4}\1\d{4}\1\d{4}\1\d{3}",
        r"\d{4}([ .\xa0-])\d{4}\1\d{4}\1\d{3}",
        r"\d{4}([ .\xa0-])\d{6}\1\d{4,5}",
        r"\d{13,19}",
    )
)
_ISSUED = re.compile(r"(?:4|5[0-8]|2[2-7]|6|35)\d{14,15}|3[47]\d{13}|3[068]\d{12}|[46]\d{18}")
_NAMES_A_CARD = re.compile(r"(?i)\b(?:card|visa|mastercard|amex|cc|carte|tarjeta)\b\D*$")
# One number in ten passes the Luhn check, so what the number is called counts too.
_NAMES_ANOTHER_NUMBER = re.compile(
    r"(?i:(?<![a-z])(?:order|tracking|invoice|imei|isbn|serial|ticket|ref|reference|booking|parcel"
    r"|shipment|transaction|id|sku|ean|timestamp|policy|case|build|run)"
    r"(?:[\W_]++(?:number|no|nr|id|code|is|was))*[\W_]*$)|\b[A-Z]{2}\d\d(?: \w{4})* $"
)
_LOOK_BACK = 40

_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]++@(?:[\w-]++\.)+[^\W\d_]{2,}+(?![\w-]|:\w)")
_PHONE = re.compile(
    r"(?<![\w.+/-])(?:\+\d(?:[ .()-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0[1-9]\d{0,3}\)?(?:[ -]?\d){7,9}|0\d(?:\.\d\d){4})(?!\w|[.:-]\d)"
)
_CALLED_A_PHONE = re.compile(
    r"(?i)\b(?:(?:tele)?phone|tel|mobile|cell|fax|whatsapp|(?:call|text|ring|reach) \w{2,4})\b"
    r"[^\d\n\[]{0,16}(\d(?:[ .-]?\d){6,14})(?!\w)"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d[.-]\d\d[.-]\d{4}")


def stands_in(value: str) -> bool:
    """`$TOKEN`, `<password>` and `****` show where a secret would go."""
    if value[0] in "$%(":
        return bool(re.match(r"\$[{(]|\$[A-Za-z_]+$|\$[A-Z_\d]+$|%[s(]|%\w+%|\([a-z]+\)?$", value))
    return bool(_STAND_IN.match(value))


def looks_random(value: str) -> bool:
    """Words and identifiers seldom switch between digits, capitals and small letters."""
    for run in _RANDOM_RUN.findall(value):
        capitals = sum(map(str.isupper, run))
        if not run.isalpha() or len(run) / 4 < capitals < len(run):
            return True
    return False


def keys(text: str, lowered: str) -> Iterator[Stretch]:
    for run in sharing_the_gil(_LONG_ENOUGH_FOR_A_KEY.finditer(text)):
        yield from (
            key.span() for key in _VENDOR_KEY.finditer(text, *run.span()) if _is_key(key[0])
        )
    if "private key" in lowered:
        yield from (block.span() for block in _PRIVATE_KEY.finditer(text))
    if "bearer" in lowered or "Basic" in text:
        for header in _BEARER.finditer(text):
            if looks_random(header[1]) or sum(map(str.isdigit, header[1])) > 3:
                yield header.start(1), header.start(1) + len(header[1].rstrip("."))
    for cue, carrier in _CARRIERS:
        if cue in lowered:
            yield from (m.span(1) for m in carrier.finditer(text) if not stands_in(m[1]))


def _is_key(key: str) -> bool:
    # "api-gateway-7d9f8b6c5d-x2x4z" and "sk-learn-compatible-estimators" are names.
    if key.startswith(_WORD_PREFIXES):
        return any(len(run) >= 20 and looks_random(run) for run in _RANDOM_RUN.findall(key))
    if key.startswith(("npm", "pypi", "hf", "xai", "SG", "hv")):
        return looks_random(key) or bool(re.search("[A-Za-z]{28}", key))
    return not all(part.isalpha() and part.islower() and len(part) < 16 for part in _parts(key))


def _parts(key: str) -> list[str]:
    return re.split("[-_.]", key)


def cards(text: str) -> Iterator[Stretch]:
    end = 0
    for opening in _CARD_START.finditer(text):
        start = opening.start()
        if start < end:
            continue
        before = text[max(0, start - _LOOK_BACK) : start]
        for layout in _CARD_LAYOUTS:
            if (number := layout.match(text, start)) and _is_card(number[0], before):
                end = number.end()
                yield start, end
                break


def _is_card(number: str, before: str) -> bool:
    digits = re.sub(r"\D", "", number)
    if not _passes_luhn(digits):
        return False
    if _NAMES_ANOTHER_NUMBER.search(before) and not _NAMES_A_CARD.search(before[-20:]):
        return False
    return bool(_ISSUED.fullmatch(digits) or _NAMES_A_CARD.search(before))


def _passes_luhn(digits: str) -> bool:
    doubled = (2 * int(digit) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(n - 9 * (n > 9) for n in doubled)) % 10 == 0


def emails(text: str) -> Iterator[Stretch]:
    return (address.span() for address in _EMAIL.finditer(text))


def phones(text: str) -> Iterator[Stretch]:
    for pattern, group in ((_PHONE, 0), (_CALLED_A_PHONE, 1)):
        for number in pattern.finditer(text):
            before = text[max(0, number.start(group) - _LOOK_BACK) : number.start(group)]
            if not (_DATE.match(number[group]) or _NAMES_ANOTHER_NUMBER.search(before)):
                yield number.span(group)
