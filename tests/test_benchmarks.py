"""The benchmarks keep working. Nothing here asserts a speed."""

import exported_graph
import peers
import scale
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
