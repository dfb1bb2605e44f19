"""Each page's `python` and `sh` blocks run, in order, in a folder with the files they name."""

import re
import shlex
import shutil
import zipfile
from pathlib import Path

import matplotlib
import pytest

from gensim_glove import PAPER, save_vectors
from gensim_glove.cli import main
from gensim_glove.settings import SETTINGS

matplotlib.use("Agg")

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def examples(name):
    return re.findall(r"^```(python|sh)\n(.*?)^```", PAGES[name].read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("name", list(filter(examples, PAGES)))
def test_examples_run(name, lee_file, lee_model):
    Path("shards").mkdir()
    for copy in "corpus.txt", "shards/0.txt", "shards/1.txt":
        shutil.copy(lee_file, copy)
    save_vectors(lee_model.wv, "glove.6B.50d.txt")
    with zipfile.ZipFile("glove.6B.zip", "w") as archive:
        archive.write("glove.6B.50d.txt")

    namespace = {"__name__": "__main__"}
    for language, code in examples(name):
        if language == "python":
            exec(compile(code, name, "exec"), namespace)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            assert program == "gensim-glove" and main(arguments) == 0


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", PAGES[name].read_text(encoding="utf-8")):
        assert (path := PAGES[name].parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_has_every_default():
    rows = re.findall(r"^\| `(\w+)` \| (\S+) \|(.*?)\|", PAGES["api.md"].read_text(encoding="utf-8"), re.M)
    assert {name: eval(default) for name, default, _ in rows} == {name: s.default for name, s in SETTINGS.items()}
    assert {name: eval(paper) for name, _, paper in rows if paper.strip()} == PAPER


def test_ci_runs_the_readmes_test_command():
    assert (ROOT / ".ci" / "run").read_text().splitlines()[-1] in PAGES["README.md"].read_text(encoding="utf-8")
