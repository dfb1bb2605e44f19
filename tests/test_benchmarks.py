"""The benchmarks keep working. Nothing here asserts a speed."""

import exported_graph
import peers
import pytest
import scale
import scorecard
from paper_tables import entities


def test_the_exported_graph_runs_under_jax(lee_file, capsys):
    for action in "export", "run":
        exported_graph.main([action, str(lee_file), "graph.mlir", "--epochs", "2", "--vector-size", "12"])
    assert "agree with the NumPy reference" in capsys.readouterr().out


def test_peers(lee_file, capsys):
    peers.main([str(lee_file), "--systems", "paper", "cbow", "--vector-size", "8"])
    header, _, paper, cbow, *_ = capsys.readouterr().out.splitlines()
    assert {"seconds", "count", "GB", "simlex999"} < set(header.split()) and "paper" in paper and "cbow" in cbow


def test_generated_text(tmp_path):
    scale.generate(path := tmp_path / "text.txt", tokens=3000, line=3)
    assert [len(line.split()) for line in path.read_text().splitlines()] == [3] * 1000


def test_entity_spans():
    assert entities(["B-X", "I-X", "B-X", "O", "I-Y", "I-Z"]) == {(0, 2, "X"), (2, 3, "X"), (4, 5, "Y"), (5, 6, "Z")}


def test_the_scorecard(lee_model, lee_file, tmp_path, capsys):
    with pytest.raises(SystemExit, match="zh/analogy.txt"):
        peers.main([str(lee_file), "--data", ".", "--language", "zh"])
    wv = lee_model.wv
    wv.save("lee.kv")
    (folder := tmp_path / "zh").mkdir()
    pairs = "".join(f"police {word} {cosine}\n" for word, cosine in wv.most_similar("police"))
    for name in "wordsim240.tsv", "wordsim297.tsv":
        (folder / name).write_text(pairs)
    (folder / "analogy.txt").write_text(f"he she his {wv.most_similar(['she', 'his'], ['he'])[0][0]}\n")
    scorecard.main([".", "lee.kv", "--language", "zh"])
    assert capsys.readouterr().out.count("100.0") == 3


def test_misspellings_are_seeded_and_unseen(lee_model):
    words = lee_model.wv.index_to_key
    found = scorecard.misspellings(words, 50)
    assert found == scorecard.misspellings(words, 50) and len(found) == 50
    assert all(typo not in words and abs(len(typo) - len(word)) <= 1 for typo, word in found)
