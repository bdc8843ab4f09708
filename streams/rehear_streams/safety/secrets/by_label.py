"""Secrets that only their label gives away: `DB_PASSWORD=…`, "the door code is …"."""

import re
from collections.abc import Iterator

from rehear_streams.gil import sharing_the_gil
from rehear_streams.safety.secrets.by_shape import Stretch, looks_random, stands_in
from rehear_streams.text.patterns import Pattern

_LABELS = {
    "phrase": r"pass[ _-]?phrase|(?:seed|recovery|secret|backup)[ _-](?:phrase|words)|mnemonic",
    "password": r"pass[ _-]?word|passwd|passwort|kennwort|contraseña|mot de passe|wachtwoord"
    r"|lösenord|hasło|пароль|密码|密碼|パスワード|비밀번호"
    r"|(?<![a-z])(?:pwd?|psk|senha|şifre|(?:wi-?fi|wpa2?)[ _-](?:key|code))|(?<=[a-z]_)pass",
    "code": r"pass[ _-]?code|暗証番号|(?<![a-z])(?:pin(?:[ _-]?(?:code|number))?|cv[vc]2?|t?otp"
    r"|(?:security|access|door|gate|alarm|entry|lock|lockbox|safe|keypad|garage|unlock|2fa|mfa"
    r"|verification|recovery|backup|one-time|login)[ _-](?:codes?|combination|combo))",
    "key": r"(?:api|access|secret|private|auth|signing|encryption|master|licen[cs]e|account|app"
    r"|client|admin|service|subscription|product)[ _-]?key|secret(?:_key_base)?|token"
    r"|(?<![a-z])(?:credentials?|creds|login|auth|authorization|pass)",
    "loose": r"(?<![a-z])key",
}
_IN_EVERY_LABEL = (
    "pass", "phrase", "words", "mnemonic", "pw", "psk", "key", "code", "comb", "pin", "cv", "otp",
    "secret", "token", "cred", "login", "auth", "kennwort", "wachtwoord", "senha",
)  # fmt: skip
_IN_EVERY_LABEL_ABROAD = (
    "contraseña", "lösenord", "hasło", "пароль", "密", "パスワード", "비밀번호", "şifre",
    "暗証番号",
)  # fmt: skip
"""Each label holds one of these, and looking for them is far cheaper than looking for it."""
_ANY_LABEL = "|".join(f"(?P<{kind}>{words})" for kind, words in _LABELS.items())
_VARIANT = r"(?:[_-]?\d{1,2}|[_-](?:prod|production|staging|dev|test|live|old|new|value))?"
_LABEL = Pattern(rf"(?:{_ANY_LABEL}){_VARIANT}(?![a-z_])")
_NAME = Pattern(rf"(?:{_ANY_LABEL})s?{_VARIANT}$")
_HARMLESS_NAME = Pattern(
    r"(?:page|next|continuation|cursor|sync|stop|[be]os|pad|first|last|per)[ _-]?token$|tokens$"
    r"|^(?:login|pass|auth|pwd|mnemonic|pins)$|^(?:has|is|use|needs?|requires?|show)[_-]"
)

_ASSIGNS = Pattern(r"(?:\\?[\"']\]?|\*\*|`)?[ \t]{0,8}(=>|:=|=(?!=)|[:\uff1a]|>(?=\S))\*{0,2}")
_QUALIFIER = r"(?: (?:for|to|of|on|at|in|from|i|we|du|de|del|für|от)(?: [^\s,;:]{1,40}){1,6}?)??"
_EQUATES = Pattern(
    _QUALIFIER + r"(?:(?: (?:is|was|are|will be|should be|to|as|ist|lautet|es|est|é|è|är|это"
    r"|[-\u2013\u2014=]|->)|['\u2019]s|[,?] it(?:['\u2019]?s| is))"
    r"(?: (?:now|still|just|currently|always|actually|set to|changed to|reset to))*:?(?= |\n)|:)"
    r"|[是为は는은]"
)
_VALUE = Pattern(
    r"\s{0,8}(?:\\?[\"`“](?P<double>[^\"`”\n]{1,256}?)\\?[\"`”]"
    r"|['\u2018](?P<single>[^'\u2019\n]{1,256})['\u2019]"
    r"|(?P<bare>[^\s\"`\u3000-\u9fff\uac00-\ud7af\uff0c]++))"
)
_BARE_END = Pattern(r"[&;,](?=[\w-]+=)|</|\\n|\)\]")
_JUDGED_LENGTH = 300
_REST = Pattern(r"[\w.~+/=%-]++")
_CLAUSE_END = Pattern(r"[ \t]*(?:$|[\r\n.,;!)(}#]|(?:and|but|so|if|btw|by the way)\b|- )")
_WORDS = Pattern(r"\s{0,8}((?:[a-z]{2,12}+[ ]){2,23}[a-z]{2,12}+)(?=$|[\r\n.,;])")
_CODE = Pattern(r"\s{0,8}[\"'`]?([#*]?\d{3,10}(?:[ -]\d{2,6}){0,3}|\d\d?(?:-\d\d?){2,5})(?!\w)")
_MEASURE = Pattern(
    r"(?i)\d+(?:st|nd|rd|th|[ap]m|[a-z]?s|[hdm]|\+)?(?:-[a-z]+)+$|\d{1,3}[a-z+]{0,5}$"
    r"|\d{4}-\d\d-\d\d|v?\d+(?:\.\d+)+$"
)
_ELSEWHERE = Pattern(
    r"\w+://|[~.]{0,2}/[\w.-]+/|[~.]{1,2}/|[A-Z]:\\|--?[a-z]|[\w.+-]+@[\w-]+\.[a-z]{2,}"
    r"|[A-Za-z_][\w.]*[(\[]|[a-z_]+(?:\.[A-Za-z_]+)+$|[a-z_-]+(?:/[a-z_.-]+)+$"
)
_PRODUCTS = Pattern(
    r"(?i)(?:1password|lastpass|keepass(?:xc)?|bitwarden|oauth2?(?:\.0)?|auth0|(?:office|microsoft)365"
    r"|argon2(?:id)?|pbkdf2|sha-?\d+|md5|base64|aes-?\d+|rsa-?\d+|ed25519|utf-?8|wpa\d|fido2"
    r"|[hr]s256)(?:-[a-z]+)*$"
)
# What is said about a password, where the password itself could stand.
_DESCRIBES = Pattern(
    r"(?i)(?:\w{2,}(?:ed|ly|ble|ive|ous|ful|less|ory|ary|al|ent|ant|tion|ing)|(?:un|in|non-?)?"
    r"(?:correct|valid|secure|safe|known|set|right|sure)|wrong|weak|strong|long|short|empty|blank"
    r"|good|bad|fine|ok|okay|easy|hard|simple|complex|new|old|same|secret|private|public|gone|lost"
    r"|hidden|stolen|broken|forgotten|written|kept|sent|shown|given|taken|random|unique|default"
    r"|there|here|below|above|ready|due|mine|yours|ours|theirs|what|it|that|this|now|too|not|no"
    r"|yes|on|off|in|out|up|down|at|to|of|for|with|by|from|the|an?|my|your|our|his|her|their|and|or"
    r"|is|be|was|are|has|have|very|so|also|still|just|never|always|\w+where|\w+one|me|you|them|us"
    r"|true|false|null|nil|none|str|string|int|bool|bytes|any|text|varchar|secretstr|key|tbd"
    r"|enough|better|best|longer|stronger|stale|rubbish|log|login|work|access|change|reset|use"
    r"|falsch|richtig|abgelaufen|incorrecta|correcta|segura|expiré|faux|sbagliata)$"
)
_NAMED_AFTER = Pattern(
    r"(?i)(?<!\S)[\"'`]?([^\s\"'`]{4,64}+)[\"'`]? (?:is|as) (?:my|the|our|your|his|her|their) "
    r"(?:[\w-]{1,20} ){0,2}(?:password|passcode|passphrase|pin|api key|token)\b(?! [a-z]+er\b)"
)
_IN_A_NAME_AFTER = (" pass", " pin", " api key", " token")
_IN_A_LOGIN = ("log", "sign", "authenticat", "unlock")
_LOGS_IN_WITH = Pattern(
    r"\b(?:(?:log|sign)(?:s|g?ed|g?ing)?[ -]?(?:in|on)(?:to)?|authenticat\w{1,3}|unlocks?)"
    r"(?: [^\s,;]{1,40}){0,4}? (?:with|using)(?= )"
)
_AFTER_A_USERNAME = Pattern(r" ?[\w.@+-]{1,64}+(?: ?/ ?|:| and )(?!/)")


def names_a_secret(name: str) -> bool:
    """Whether a field of this name holds a secret, whatever its value looks like."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[-80:]).lower().strip()
    words = re.sub(r" (?:for|to|of) .*", "", words)
    if words in ("cookie", "set-cookie", "cookies"):
        return True
    label = any(map(words.__contains__, _stems_for(words))) and _NAME.search(words)
    return bool(label and label.lastgroup != "loose" and not _HARMLESS_NAME.search(words))


def labelled(text: str, lowered: str) -> Iterator[Stretch]:
    end = 0
    for label in _found(_LABEL, lowered, _lines_with(_stems_for(text), lowered)):
        if label.start() >= end:
            for stretch in _values_of(label, text, lowered):
                end = max(end, stretch[1])
                yield stretch
    for named in _found(_NAMED_AFTER, text, _lines_with(_IN_A_NAME_AFTER, lowered)):
        if _is_coded(named[1]):
            yield named.span(1)
    for login in _found(_LOGS_IN_WITH, lowered, _lines_with(_IN_A_LOGIN, lowered)):
        yield from _login(text, login.end())


def _stems_for(text: str) -> tuple[str, ...]:
    return _IN_EVERY_LABEL if text.isascii() else _IN_EVERY_LABEL + _IN_EVERY_LABEL_ABROAD


def _lines_with(stems: tuple[str, ...], lowered: str) -> list[Stretch]:
    lines = set()
    for stem in filter(lowered.__contains__, stems):
        end = 0
        while (at := lowered.find(stem, end)) >= 0:
            end = lowered.find("\n", at) + 1 or len(lowered)
            lines.add((lowered.rfind("\n", 0, at) + 1, end))
    return sorted(lines)


def _found(pattern: Pattern, text: str, lines: list[Stretch]) -> Iterator[re.Match[str]]:
    for line in sharing_the_gil(lines):
        yield from sharing_the_gil(pattern.finditer(text, *line))


def _values_of(label: re.Match[str], text: str, lowered: str) -> Iterator[Stretch]:
    kind, at = label.lastgroup or "", label.end()
    if _HARMLESS_NAME.search(lowered[max(0, label.start() - 13) : at]) and "token" in label[0]:
        return
    if link := _ASSIGNS.match(lowered, at):
        yield from _value(kind, text, link.end(), "=" if link[1] in ("=", ":=", ">") else ":")
        at = link.end()
    elif text[at : at + 1] == " ":
        is_flag = re.search(r"(?<!\S)--[\w-]*$", lowered[max(0, label.start() - 24) : at])
        yield from _value(kind, text, at, "=" if is_flag else " ")
    assigns = bool(link)
    if link := link or _EQUATES.match(lowered, at):
        if not assigns:
            # "The password to reset" has a verb where "is" would have a value.
            weak = link[0].endswith((" to", " as"))
            yield from _value(kind, text, link.end(), " " if weak else "is")
            if link[0].startswith(" from "):
                yield from _value(kind, text, at + len(" from"), " ")
        if label[0].startswith(("cred", "login")):
            yield from _login(text, link.end())


def _value(kind: str, text: str, at: int, link: str) -> Iterator[Stretch]:
    if kind == "code" and (code := _CODE.match(text, at)):
        # "Pin 113" is on a circuit board.
        if link != " " or len(code[1]) > 3 or text[max(0, at - 3) : at].lower() != "pin":
            yield code.span(1)
        return
    spoken = kind in ("phrase", "password") and link != " " and _WORDS.match(text, at)
    if spoken and _is_passphrase(spoken[1].split()):
        yield spoken.span(1)
    elif found := _read_value(text, at):
        start, end, quoted = found
        alone = bool(_CLAUSE_END.match(text, end))
        if link != ":" and "\n" in text[at:start] and link != "is":
            return
        if _is_secret(kind, text[start:end], link, quoted, alone and "\n" not in text[at:start]):
            rest = end > at + _JUDGED_LENGTH - 8 and not quoted and _REST.match(text, end)
            yield start, rest.end() if rest else end


def _read_value(text: str, at: int) -> tuple[int, int, bool] | None:
    # Bounded, since a run without spaces may hold a label every few characters.
    found = _VALUE.match(text, at, at + _JUDGED_LENGTH)
    if not found:
        return None
    start, end = found.span(found.lastgroup or 0)
    if found.lastgroup != "bare":
        return start, end, True
    if cut := _BARE_END.search(text, start, end):
        end = cut.start()
    value = text[start:end].rstrip(".,;:?)]}'")
    if re.fullmatch("[A-Za-z]+!", value) and _DESCRIBES.match(value[:-1]):
        return None
    return (start, start + len(value), False) if value else None


def _is_passphrase(words: list[str]) -> bool:
    described = sum(bool(_DESCRIBES.match(word)) for word in words)
    grammar = any(len(word) < 5 and _DESCRIBES.match(word) for word in words)
    return len(words) >= 12 > 3 * described or (not grammar and described * 2 < len(words) > 3)


def _is_secret(kind: str, value: str, link: str, quoted: bool, alone: bool) -> bool:
    if "[redacted" in value or stands_in(value) or _PRODUCTS.match(value):
        return False
    if _ELSEWHERE.match(value) and not (quoted and link == "=" and kind == "password"):
        return False
    if kind == "loose":
        mixed = not (value.islower() or value.isupper())
        return mixed and len(value) >= 20 and value.isalnum() and looks_random(value)
    if kind == "code":
        return link != " " and len(value) >= 6 and _is_coded(value) and not value.islower()
    if kind == "key":
        enough = 6 if link == "=" else 12 if link == " " else 8
        coded = len(value) >= enough and _is_coded(value) and any(map(str.isdigit, value))
        return " " not in value and (coded or looks_random(value))
    if quoted:
        return bool(value.strip()) and value == value.strip() and (link != " " or " " not in value)
    if _is_coded(value):
        return link != " " or (len(value) >= 6 and any(map(str.isdigit, value)))
    return link != " " and (alone or link == "=") and _is_odd_word(value)


def _is_odd_word(value: str) -> bool:
    parts = re.split("[-_]", value)
    if len(value) < 4 or not value[0].isalpha() or re.search("(?i)pass|pwd", value):
        return False
    return len(parts) > 3 or not any(map(_DESCRIBES.match, parts))


def _is_coded(value: str) -> bool:
    """No word of a language: it mixes letters with digits or symbols, or is a long number."""
    if len(value) < 4 or _MEASURE.match(value) or _PRODUCTS.match(value) or stands_in(value):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&*+=]+\w|[a-z][!@#$%^&+]", value)) and "[red" not in value


def _login(text: str, at: int) -> Iterator[Stretch]:
    """What someone logs in with may be a user's name, a product, a password, or a pair."""
    pair = _AFTER_A_USERNAME.match(text, at)
    found = _read_value(text, pair.end() if pair else at)
    if pair and not (found and _is_coded(text[found[0] : found[1]])):
        pair, found = None, _read_value(text, at)
    if not found:
        return
    value = text[found[0] : found[1]]
    varied = re.search("[!#$%^&*@]", value) or not (value.islower() or value.isupper())
    strong = len(value) >= 8 and varied and not value.isdigit()
    if _is_coded(value) and not _ELSEWHERE.match(value) and (strong or (pair and len(value) > 5)):
        yield found[0], found[1]
