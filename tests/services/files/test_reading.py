import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehear import InvalidInputError
from rehear.importers import json_records
from rehear.importers.format_detection import recognised
from rehear.importers.formats import Format
from rehear.importers.importing import read
from services.files.samples import EVERY, NOON, SAID, Reading, chatgpt, node

SAVED = {
    "mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
}
TEXT = st.text('a"\\\n]},é語😀', max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


def values(content):
    return [record.value for record in json_records.records(io.BytesIO(content))]


@pytest.mark.parametrize("name", EVERY)
def test_each_format_is_told_by_its_content_however_it_was_saved(name):
    clean = Reading(EVERY[name])

    assert (clean.format, [turn.text for turn in clean.turns]) == (name, [SAID])
    for save in SAVED.values():
        assert Reading(save(EVERY[name])).turns == clean.turns


@pytest.mark.parametrize(
    "content",
    [
        b"name,age\nAda,36\n",
        b'{"a": 1}',
        b"a: 1\n",
        b"\x89PNG\0",
        b'{"type": "said", "payload": {"words": "Hi."}}',
        b'{"type": "said", "sessionId": "s", "words": "Hi."}',
    ],
)
def test_other_files_are_taken_for_no_format(content):
    assert recognised(io.BytesIO(content), "download") is None


@pytest.mark.parametrize("name", EVERY)
def test_utf_16_is_named(name):
    with pytest.raises(InvalidInputError, match="UTF-16; save it as UTF-8"):
        Reading(EVERY[name].encode("utf-16"))


@given(st.lists(JSON, max_size=5), st.integers(1, 9), st.booleans())
def test_an_array_reads_the_same_wherever_its_chunks_end(items, chunk, escaped):
    items = [{"item": item} for item in items]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "_CHUNK_BYTES", chunk)

        assert values(json.dumps(items, indent=1, ensure_ascii=escaped).encode()) == items


def test_an_array_cut_off_anywhere_says_so_and_keeps_what_came_before():
    whole = b'[{"a": 1}, {"b": [true, null, -1.5, "caf\\u00e9"]}]'

    for end in range(len(b'[{"a": 1}'), len(whole)):
        first, *_, last = values(whole[:end])
        assert first == {"a": 1}
        assert "cut off" in str(last), whole[:end]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'[{"a": 1} {"a": 2}]', "a comma"),
        (b'[{"a": "caf\xe9"}]', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'[{"a": "' + b"x" * 3_000_000 + b'"}]', "over the limit"),
    ],
    ids=range(4),
)
def test_a_bad_array_names_its_cause(content, cause, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_RECORD_BYTES", 2_000_000)

    assert cause in str(values(content)[-1])


@pytest.mark.slow
def test_an_export_is_read_in_memory_that_does_not_grow_with_it():
    one = json.dumps(chatgpt(node("user", "The hive hums. " * 4000))).encode()
    file = io.BytesIO(b"[" + b",".join([one] * 500) + b"]")

    tracemalloc.start()
    count = sum(1 for _ in read(file, Format.CHATGPT, "a", "conversations.json"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert count == 500
    assert peak < len(file.getvalue()) / 4


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize(
    "name", ["chatgpt", "claude-ai", "claude-code", "codex", "gemini-cli", "messages", "mem0"]
)
@pytest.mark.parametrize("wrong", [None, 7, "\ud800", [], [[]], {}, {"a": []}], ids=ascii)
def test_a_wrong_value_anywhere_is_read_or_refused_and_never_crashes(name, wrong):
    original = values(EVERY[name].encode())
    for *path, last in filter(None, places(original)):
        damaged = holder = json.loads(json.dumps(original))
        for step in path:
            holder = holder[step]
        holder[last] = wrong

        file = io.BytesIO(json.dumps(damaged).encode())
        if last == "role" and name == "messages" and isinstance(wrong, str):
            with pytest.raises(InvalidInputError, match="none of it was read"):
                read(file, Format(name), "a", "f")
            continue

        entries = list(read(file, Format(name), "a", "f"))

        for _, content, _ in entries:
            if hasattr(content, "model_dump_json"):
                assert json.loads(content.model_dump_json())["space"] == "a"


@pytest.mark.parametrize("name", EVERY)
def test_terminal_codes_are_no_part_of_the_words(name):
    coloured = "\x1b[1;32mbees\x1b[0m\x1b]0;a title\x07\0"
    if name == "plur":
        content = (
            f"engrams:\n  - id: E\n    statement: {json.dumps(SAID.replace('bees', coloured))}\n"
        )
    else:
        spelled = coloured if name == "instructions" else json.dumps(coloured).strip('"')
        content = EVERY[name].replace("bees", spelled)

    read = Reading(content, name="AGENTS.md" if name == "instructions" else "download")

    assert [turn.text for turn in read.turns] == [SAID]


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("chatgpt", "create_time"),
        ("claude-ai", "created_at"),
        ("claude-code", "timestamp"),
        ("codex", "timestamp"),
        ("gemini-cli", "timestamp"),
    ],
)
def test_a_bad_time_is_reported_by_the_files_own_name_for_it(name, field):
    spoiled = EVERY[name].replace(str(NOON), '"teatime"').replace("2026-04-07T12:00:00Z", "teatime")

    [fault] = Reading(spoiled).faults

    assert f": {field}: must be an ISO 8601 time" in fault
