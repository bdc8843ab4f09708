import io
import json
from datetime import UTC, datetime

import pytest

from rehear import InvalidInputError
from rehear.importers import json_records, turn_lines

CLEAN = '{"space": "a", "id": "1", "text": "Je vis à Nîmes."}\n{"id": "2", "text": "Hi."}\n'


def read(content):
    records = json_records.records(io.BytesIO(content))
    return [line.content for line in turn_lines.read(records, "default")]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n", "\n \n"),
        CLEAN.rstrip(),
        CLEAN.replace('"1"', "1"),
        CLEAN.replace('"text"', '"role": null, "session": "", "text"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert [(t.space, t.text) for t in read(CLEAN.encode())] == [
        ("a", "Je vis à Nîmes."),
        ("default", "Hi."),
    ]
    assert read(saved.encode()) == read(CLEAN.encode())


@pytest.mark.parametrize(
    "at",
    [
        "2026-03-02T09:00:00Z",
        "2026-03-02 09:00",
        "2026-03-02t10:00:00.000+0100",
        "2026-03-02 09:00:00 UTC",
        "20260302T090000Z",
        1772442000,
        1772442000000,
        "1772442000",
    ],
)
def test_a_time_may_be_spelled_in_other_ways(at):
    [turn] = read(json.dumps({"text": "Hi.", "at": at}).encode())

    assert turn.at == datetime(2026, 3, 2, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut of', "not valid JSON"),
        (b'["text"]', "one JSON object"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b"[" * 100_000 + b"]", "nested too deeply"),
        (b'{"text": "' + b"x" * 400_000 + b'"}', "over the limit"),
    ],
    ids=range(5),
)
def test_a_bad_line_names_its_cause_and_spoils_no_other(line, cause, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_RECORD_BYTES", 200_000)
    bad, good = read(line + b'\n{"text": "Hi."}')

    assert cause in str(bad)
    assert good.text == "Hi."


def test_utf_16_is_named():
    with pytest.raises(InvalidInputError, match="UTF-16; save it as UTF-8"):
        read(CLEAN.encode("utf-16"))


def test_an_import_keeps_the_good_lines_and_names_the_bad(rehear, tmp_path):
    file = tmp_path / "turns.jsonl"
    file.write_text('{"text": "I keep bees."}\n\n{"text": "x", "role": "boss"}\n{"text": "Hi."}\n')

    result = rehear("import", file, "--space", "a")

    assert result.exit_code == 1
    assert result.stderr.startswith("line 3: role: ")
    status = rehear.json("status")
    assert (status["turns"], status["memories"]) == (2, {"active": 1})
    assert set(status["lag"].values()) == {0}


def test_a_mended_file_imports_again_without_doubles(rehear, tmp_path):
    file = tmp_path / "turns.jsonl"
    file.write_text('{"text": "Yes."}\n{"txt": "No."}\n{"text": "Yes."}\n')
    rehear("import", file, "--space", "a")
    file.write_text(file.read_text().replace("txt", "text"))

    summary = rehear.json("import", file, "--space", "a")

    assert summary == {
        "files": {"turns": 1},
        "added": 1,
        "already_recorded": 2,
        "conflicts": 0,
        "refused": 0,
        "skipped": {},
        "changed": {},
        "notes": [],
    }


def test_lines_without_ids_keep_them_when_the_file_is_saved_otherwise():
    clean = b'{"text": "Yes.", "at": 1772442000}\n{"text": "Yes.", "at": 1772442000}\n'
    saved = b'\n{"at":"2026-03-02T09:00Z","text":"Yes."}\r\n' * 2

    assert len({turn.id for turn in read(clean)}) == 2
    assert [turn.id for turn in read(saved)] == [turn.id for turn in read(clean)]


def test_an_oversized_turn_is_split():
    turns = read(json.dumps({"id": "t", "role": "tool", "text": "word " * 300_000}).encode())

    assert [(turn.id, turn.role) for turn in turns] == [("t", "tool"), ("t~2", "tool")]
    assert "".join(turn.text for turn in turns) == "word " * 300_000


def test_an_import_reads_standard_input_and_counts_conflicts(rehear):
    result = rehear("import", "-", "-s", "a", stdin=CLEAN + '{"id": "2", "text": "Bye."}\n')

    assert "Turns added: 2." in result.stdout
    assert "other text): 1." in result.stdout
