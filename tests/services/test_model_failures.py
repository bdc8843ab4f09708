import os
import subprocess
import sys

import pytest

from rehear import ModelError, Rehear
from rehear_streams.models.onnx_embedder import OnnxEmbedder


def test_a_model_that_cannot_load_loses_no_turn(folder, tmp_path):
    with Rehear(folder, model=tmp_path / "missing") as broken:
        broken.record("a", "I keep bees.", id="t1")
        with pytest.raises(ModelError, match="REHEAR_MODEL=/that/folder"):
            broken.sync()
        status = broken.status()
    assert (status.pending, status.lag["extract"]) == (1, 1)
    assert [(f.space, f.turn_id, f.stage) for f in status.failures] == [("a", "t1", "extract")]

    with Rehear(folder) as mended:
        assert mended.brief("a", "bees").found
        assert (mended.status().pending, mended.status().failures) == (0, [])


def test_a_turn_that_fails_holds_up_its_own_space_alone(memory, monkeypatch, capsys):
    real = OnnxEmbedder.embed

    def embed(self, text):
        if "wasps" in text:
            raise RuntimeError(f"cannot take {text}")
        return real(self, text)

    monkeypatch.setattr(OnnxEmbedder, "embed", embed)
    turns = [("a", "I keep bees."), ("a", "I keep wasps."), ("a", "I keep hens.")]
    memory.record_many({"space": s, "text": t} for s, t in [*turns, ("b", "I keep goats.")])

    with pytest.raises(ModelError, match="stays pending"):
        memory.sync()

    held_up, status = memory.brief("a", "What do I keep?"), memory.status()
    assert (held_up.behind, [item.text for item in held_up.items]) == (True, ["I keep bees."])
    assert (status.spaces["a"].pending, status.spaces["b"].pending) == (2, 0)
    diagnostics = capsys.readouterr().err
    assert "pending" in diagnostics
    assert "wasps" not in diagnostics + status.model_dump_json()


@pytest.mark.slow
def test_without_network_or_model_the_error_names_the_way_out(folder, tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    offline.pop("REHEAR_MODEL", None)
    command = [sys.executable, "-m", "rehear", "remember", "x", "-s", "a", "--data", folder]

    run = subprocess.run(command, env=offline, capture_output=True, text=True, check=False)

    assert run.returncode == 1
    assert "REHEAR_MODEL=/that/folder" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_local_copy_of_the_model_is_the_same_model(memory, folder, local_model):
    memory.remember("a", "I keep bees.")

    with Rehear(folder, model=local_model) as local:
        assert local.brief("a", "insects").found


def test_the_vectors_of_two_models_are_never_mixed(memory, folder, another_model):
    memory.remember("a", "I keep bees.")

    with Rehear(folder, model=another_model) as other, pytest.raises(ModelError, match="made by"):
        other.brief("a", "bees")
