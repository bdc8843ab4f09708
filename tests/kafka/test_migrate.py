import json

from click.testing import CliRunner
from kafka_cluster import conversation, state_of

from rehear.cli.main import main


def migrate(deployment):
    result = CliRunner().invoke(main, ["migrate", "--json"], env=deployment.variables)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_a_migrated_memory_is_the_same_and_goes_on(deployment):
    turns, spaces = list(conversation(700, 1)) + list(conversation(20, 2, name="few")), ["few-0"]
    old = deployment.embedded_service().ready()
    old.call("record", turns=[*turns, {**turns[0], "text": "I live on a barge."}])
    before = state_of(old, spaces)
    old.call("sync")
    served = old.call("sql", query="SELECT id FROM briefs ORDER BY id")
    old.end()

    assert migrate(deployment) == {"spaces": 3, "events": 721, "conflicts": 0, "briefs": 2}
    ends = deployment.broker.ends(deployment.layout.places("events", "candidates", "decisions"))
    assert migrate(deployment) == {"spaces": 3, "events": 0, "conflicts": 0, "briefs": 0}
    assert deployment.broker.ends(ends) == ends

    # No worker runs yet, so these decisions were copied and not made again.
    new = deployment.service().ready()
    new.call("sync", timeout=60)
    assert new.call("sql", query="SELECT id FROM briefs ORDER BY id") == served
    assert state_of(new, spaces) == before

    deployment.worker()
    said = next(m for m in before["memories"] if m["status"] == "active")
    new.call("record", turns=[{"space": said["space"], "id": "again", "text": said["text"]}])
    query = "SELECT outcome, memory_id FROM decisions WHERE turn_id = 'again'"
    assert new.call("sql", query=query) == [{"outcome": "merged", "memory_id": said["id"]}]


def test_a_space_that_kafka_already_has_is_joined_and_decided_afresh(running):
    service = running.first_service
    service.call("record", turns=[{"space": "s", "id": "a", "text": "I keep bees."}])
    old = running.embedded_service().ready()
    texts = {"a": "I keep wasps.", "b": "I keep bees."}
    old.call("record", turns=[{"space": "s", "id": k, "text": v} for k, v in texts.items()])
    old.call("sync")
    old.end()
    assert migrate(running)["conflicts"] == 1
    [memory] = service.call("memories", space="s")
    assert (memory["text"], memory["turn_ids"]) == ("I keep bees.", ["a", "b"])


def test_a_folder_without_a_log_is_refused_and_not_created(tmp_path):
    arguments = ["migrate", "--kafka", "127.0.0.1:9092", "--data", str(tmp_path / "typo")]
    assert "holds no embedded log" in CliRunner().invoke(main, arguments).output
    assert not (tmp_path / "typo").exists()
