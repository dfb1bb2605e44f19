"""The compile command: a little of each kind of work, so that every kernel is in the cache."""

import logging
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..cooccurrence import Counts
from ..corpus.sample import sample_corpus
from ..counting import count_cooccurrence
from ..evaluation.scores import evaluate
from ..model import Glove
from ..studies import compare_groups


def compile_all(options: Namespace, settings: dict[str, Any]) -> None:
    """Afterwards nothing that users do on this kind of processor compiles again."""
    logging.getLogger("gensim_glove").setLevel(logging.WARNING)
    stories = sample_corpus()
    model = Glove(stories[:250], vector_size=8)
    for story in stories[250:253]:
        model.build_vocab([story], update=True)
        model.train([story])
    evaluate(Glove(stories, pretrained=model.wv, ordered=False).wv)
    compare_groups(stories[:20], [0, 1] * 10, ["the"], model=model)
    count_cooccurrence(["a b", ["a", "b"]], min_count=1, lowercase=True, memory_limit=1)  # in two segments
    with tempfile.TemporaryDirectory() as folder:
        (table := Path(folder, "table.csv")).write_text("text\na b\n", encoding="utf-8")
        count_cooccurrence(corpus_file=table, column="text", min_count=1).save(saved := Path(folder, "counts"))
        Counts.load(saved).row(0)
