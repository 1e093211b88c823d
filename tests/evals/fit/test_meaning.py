import numpy as np

from agent.incidents.meaning import DIMENSIONS
from evals.cli import run
from evals.fit import meaning
from evals.fit.tickets.corpus import MODEL_WRITTEN, read_labelled


def test_the_table_keeps_what_the_model_says_of_each_word(tmp_path):
    def vectors_of(words):
        vectors = np.random.default_rng(0).normal(size=(len(words), 2 * DIMENSIONS))
        vectors[words.index("métier")] = vectors[words.index("weaver")]
        return vectors

    common = [["weaver", "spindle", "weavers", "42"], ["métier"]]
    meaning.write_table(tmp_path / "table.npz", common, read_labelled(MODEL_WRITTEN[0])[:300], vectors_of)
    with np.load(tmp_path / "table.npz") as table:
        vectors = dict(zip(table["words"].tobytes().decode().split(), table["vectors"].tolist(), strict=True))
    assert vectors["metier"] == vectors["weaver"] != vectors["spindle"]
    assert len(vectors["weaver"]) == DIMENSIONS
    assert not {"weavers", "42"} & set(vectors)


def test_a_missing_library_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(meaning, "LIBRARIES", ("numpy", "absent_library"))
    assert run(["fit-meaning", "--out", str(tmp_path)]) == 2
    assert "pip install absent_library" in capsys.readouterr().err
