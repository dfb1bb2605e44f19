"""Each page's `python` and `sh` blocks run, in order, in a folder with the tutorial's corpus.

With UPDATE_DOCS=1, what they print and draw replaces what the pages show.
"""

import contextlib
import importlib.util
import io
import os
import pkgutil
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import matplotlib
import picture
import pytest
from checks import long
from gensim.test.utils import datapath
from threadpoolctl import threadpool_limits

from gensim_glove import save_vectors
from gensim_glove.cli import main
from gensim_glove.settings import SETTINGS

matplotlib.use("Agg")

ROOT = Path(__file__).parents[2]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for pattern in ("*.md", "benchmarks/*.md", "docs/**/*.md")
    for page in sorted(ROOT.glob(pattern))
}
RELEASED = {
    f"{manual.stem} {name}": examples
    for manual in sorted((ROOT / "tests/data").glob("manual-*.txt"))
    for name, examples in re.findall(r"^== (.*?)\n(.*?)(?=^== |\Z)", manual.read_text(encoding="utf-8"), re.M | re.S)
}

EXAMPLE = re.compile(
    r'^```(?P<language>python|sh)\n(?P<code>.*?)^```\n(?:\n```text title="Output"\n(?P<shown>.*?)^```\n)?', re.M | re.S
)
WITH_EXAMPLES = [name for name, page in PAGES.items() if EXAMPLE.search(page)]
ONLY_IF_INSTALLED = ("torch", "spacy", "keras")  # the first two are too large for CI, and Python 3.15 lacks the last


@pytest.fixture
def one_blas_thread(monkeypatch):
    """Beside other tests, more would spend their time waiting for each other."""
    monkeypatch.setattr("gensim_glove.evaluation.comparison.available_cores", lambda: 1)
    with threadpool_limits(1):
        yield


def run(example, namespace):
    """What an example prints."""
    code = example["code"]
    if any(f"import {name}" in code and not importlib.util.find_spec(name) for name in ONLY_IF_INSTALLED):
        return ""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if example["language"] == "python":
            exec(code, namespace)
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "gensim-glove" and main(arguments) == 0
    return printed.getvalue()


def resembles(printed, shown):
    """Neighbours and scores differ between processors, but not the layout, the whole numbers or most of the words."""
    layouts = [re.sub(r"[ -]+", " ", re.sub(r"\d+\.\d+|[^\W\d]+", "x", text)) for text in (printed, shown)]
    found, expected = (set(re.findall(r"[^\W\d]+", text)) for text in (printed, shown))
    return layouts[0] == layouts[1] and 2 * len(found & expected) >= len(expected)


@pytest.mark.usefixtures("one_blas_thread")
@pytest.mark.parametrize("name", [long(name) if name == "docs/change.md" else name for name in WITH_EXAMPLES])
def test_examples_run(name):
    shutil.copy(datapath("lee_background.cor"), "corpus.txt")
    namespace, is_update = {"__name__": "__main__"}, os.environ.get("UPDATE_DOCS")

    def with_output(example):
        printed = run(example, namespace)
        if example["shown"] is None:
            return example[0]
        assert is_update or resembles(printed, example["shown"]), printed
        return example.string[example.start() : example.start("shown")] + printed + "```\n"

    page = EXAMPLE.sub(with_output, PAGES[name])
    if name == "docs/change.md":
        assert namespace["found"]["control"] < 0.01 < 0.5 < namespace["found"]["eras"]
    if name == "docs/texts.md":
        assert namespace["accuracy"] > 0.65
    if is_update:
        (ROOT / name).write_text(page, encoding="utf-8")
        for image in re.findall(r"\]\(images/(.+?)\)", page):
            if Path(image).exists():
                shutil.copy(image, ROOT / "docs/images")


def has_changed(name):
    """Whether today's page no longer begins with a released page's examples, so that its test does not cover them."""
    pages = RELEASED[name], PAGES.get(f"docs/{name.split()[1]}.md", "")
    then, now = ([example["code"] for example in EXAMPLE.finditer(page)] for page in pages)
    return then != now[: len(then)]


@pytest.mark.usefixtures("one_blas_thread")
@pytest.mark.parametrize("name", [name for name in RELEASED if has_changed(name)])
def test_the_released_manuals_examples_run(name, lee_file, lee_model):
    stories = lee_file.read_text(encoding="utf-8").splitlines(keepends=True)[:80]
    if "0.1.0" not in name:
        stories = [Path(datapath("lee_background.cor")).read_text(encoding="utf-8")]
    Path("shards").mkdir()
    for copy in "corpus.txt", "shards/0.txt", "shards/1.txt":
        Path(copy).write_text("".join(stories), encoding="utf-8")
    save_vectors(lee_model.wv, "glove.6B.50d.txt")
    with zipfile.ZipFile("glove.6B.zip", "w") as archive:
        archive.write("glove.6B.50d.txt")

    namespace = {"__name__": "__main__"}
    assert [run(example, namespace) for example in EXAMPLE.finditer(RELEASED[name])]


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w.-]*)\)", PAGES[name]):
        assert (path := (ROOT / name).parent / target).exists()
        if anchor.startswith("gensim_glove."):
            assert pkgutil.resolve_name(anchor)
        elif anchor and path.name == "settings.md":
            assert anchor in SETTINGS
        elif anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_picture_takes_the_best_time_and_the_mean_score():
    table = "| system | seconds | mean |\n|---|---|---|\n| glove | 9 | 60 |\n| glove | 7 | 62 |\n\n2 cores\n"
    assert picture.read_points(table) == {"glove": (7, 61)}
    Path("table.md").write_text(table)
    picture.main(["table.md", "picture.png"])
    assert Path("picture.png").stat().st_size


def test_ci_runs_the_readmes_test_command():
    assert (ROOT / ".ci" / "run").read_text().splitlines()[-1] in PAGES["README.md"]
