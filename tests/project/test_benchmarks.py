"""The benchmarks keep working. Nothing here asserts a speed."""

import subprocess
import sys

import compiled_graph
import hlo
import numpy as np
import peers
import pytest
import run_exported_graph
import scale
import scorecard
import uploads


@pytest.mark.long
def test_the_exported_graph_runs_under_jax(lee_file):
    pytest.importorskip("exported_graph", reason="it needs TensorFlow").main(
        ["graph.npz", str(lee_file), "--vector-size", "12"]
    )
    script = f"""
import runpy, sys
sys.modules.update(tensorflow=None, gensim=None, gensim_glove=None, numba=None)
runpy.run_path({run_exported_graph.__file__!r}, run_name="__main__")
"""
    output = subprocess.check_output([sys.executable, "-c", script, "graph.npz"], text=True)
    assert "agree with the NumPy reference" in output and "million cells a second" in output

    saved = dict(np.load("graph.npz"))
    assert "mhlo.copy" not in str(saved["program"])
    np.savez("graph.npz", **saved | {"step": saved["step"] * np.float32([1, 0])})
    with pytest.raises(SystemExit, match="wrong"):
        run_exported_graph.main(["graph.npz"])


HLO = """
%gathering (table: f32[1000,8], rows: s32[2000]) -> f32[2000,2] {
  %table = f32[1000,8]{1,0} parameter(0)
  %rows = s32[2000]{0} parameter(1)
  %whole = f32[2000,8]{1,0} gather(%table, %rows), offset_dims={1}
  ROOT %part = f32[2000,2]{1,0} slice(%whole), slice={[0:2000], [0:2]}
}
%scattering (table: f32[1000,8], rows: s32[50], changes: f32[50,8]) -> f32[1000,8] {
  %table = f32[1000,8]{1,0} parameter(0)
  %rows = s32[50]{0} parameter(1)
  %changes = f32[50,8]{1,0} parameter(2)
  ROOT %added = f32[1000,8]{1,0} scatter(%table, %rows, %changes), to_apply=%add
}
%body (table: f32[1000,8]) -> f32[1000,8] {
  %table = f32[1000,8]{1,0} parameter(0)
  %read = f32[2000,2]{1,0} fusion(%table, %rows), kind=kLoop, calls=%gathering
  %copy.1 = f32[1000,8]{1,0} copy(%table)
  ROOT %write.1 = f32[1000,8]{1,0} fusion(%copy.1, %rows, %changes), kind=kInput, calls=%scattering
}
ENTRY %main (table: f32[1000,8]) -> f32[1000,8] {
  %table = f32[1000,8]{1,0} parameter(0)
  ROOT %loop = f32[1000,8]{1,0} while(%table), body=%body, backend_config={"known_trip_count":{"n":"3"}}
}
"""


def test_the_bytes_of_a_compiled_program_by_hand():
    assert [(kernel.instruction.name, kernel.traffic / 4, kernel.launches) for kernel in hlo.kernels(HLO)] == [
        ("read", 2000 + 2 * 2000 * 2, 3),
        ("copy.1", 2 * 1000 * 8, 3),
        ("write.1", 50 + 3 * 50 * 8, 3),
    ]


def test_the_faults_of_a_compiled_program(monkeypatch):
    def faults(kernels, instruction="red.global.add.f32", temporary=0, cells=1000):
        ptx = f".entry write_1(\n{{\n{instruction} [%rd1], %f1;\n}}"
        return compiled_graph.Compiled(kernels, ptx, temporary).faults(cells, limits)

    limits = compiled_graph.LIMITS["h100"]
    monkeypatch.setattr(compiled_graph, "TABLE", "f32[1000,8]")
    read, copy, write = hlo.kernels(HLO)
    assert faults([read, write]) == faults([write], "atom.global.v4.f32.add") == []
    assert faults([read, copy, write]) == ["copy.1 copies the table"]
    for instruction in "atom.relaxed.global.cas.b32", "st.global.f32":
        assert faults([write], instruction) == ["write.1 is not a native atomic addition"]
    overs = faults([read] * 13 + [write], temporary=10**8, cells=1)
    assert [fault.partition(":")[0] for fault in overs] == list(limits)


def test_uploads(lee_file, capsys):
    uploads.main([str(lee_file)])
    assert "the scratch folder" in capsys.readouterr().out


@pytest.mark.long
def test_peers(lee_file, capsys):
    peers.main([str(lee_file), "--systems", "paper", "cbow", "--vector-size", "8"])
    header, _, paper, cbow, *_ = capsys.readouterr().out.splitlines()
    assert {"seconds", "count", "GB", "simlex999"} < set(header.split()) and "paper" in paper and "cbow" in cbow


def test_generated_text(tmp_path):
    scale.generate(path := tmp_path / "text.txt", tokens=3000, line=3)
    assert [len(line.split()) for line in path.read_text().splitlines()] == [3] * 1000


def test_entity_spans():
    entities = pytest.importorskip("paper_tables", reason="it needs python-crfsuite").entities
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
