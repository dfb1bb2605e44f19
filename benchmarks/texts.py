"""Vectors for whole texts, beside their peers: scores, and seconds to train and to embed.

python benchmarks/texts.py wiki17.txt data/ --passages other-articles.txt --topics topics/ag topics/snippets

Each figure is a percentage, or Spearman's correlation x 100.

    STS-B, Lee    cosines against people's ratings of pairs of sentences, and of news stories
    passages      mean reciprocal rank of a 30-token passage among 2,000, given one 300 tokens before it
    SST-2, TREC   accuracy of a ridge classifier
    clusters      agreement (NMI) of k-means with the topics of <stem>-test.tsv
    few           accuracy there by the nearest centroid of ten labelled texts a topic, from <stem>-train.tsv

Vectors are trained on the corpus, or for the "own" systems on a topic set's texts. What is fitted to texts (TF-IDF, LSA
and the vectorizer's idf) sees the corpus's passages for the first five columns, and a topic set's texts for the others.
MiniLM needs sentence-transformers.
"""

import functools
import itertools
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import common
import numpy as np
from gensim.models import Doc2Vec, KeyedVectors, Word2Vec
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import normalized_mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from gensim_glove import Glove, save_model2vec
from gensim_glove.corpus.sample import GENSIM_DATA
from gensim_glove.evaluation.labelled import classify
from gensim_glove.evaluation.systems import SYSTEMS
from gensim_glove.sklearn import GloveVectorizer

type Texts = list[list[str]]
type Embed = Callable[[Texts], Any]

SIZE, GAP, PAIRS = 30, 300, 2000
FITTED_PASSAGES, SHOTS, DRAWS = 20_000, 10, 20


def columns(path: Path) -> tuple[np.ndarray, *tuple[Texts, ...]]:
    first, *others = zip(*(line.split("\t") for line in path.read_text("utf-8").splitlines()), strict=True)
    return np.array(first), *([text.split() for text in texts] for texts in others)


def cosines(first: Any, second: Any) -> np.ndarray:
    products = normalize(first) @ normalize(second).T
    return products.toarray() if sparse.issparse(products) else products


def general_scores(embed: Embed, data: Path, passages: list[Texts]) -> dict[str, float]:
    ratings, first, second = columns(data / "tasks/stsb-test.tsv")
    lines = (GENSIM_DATA / "lee.cor").read_text("latin-1").lower().splitlines()
    stories, pairs = embed([re.findall("[a-z]+", line) for line in lines]), np.triu_indices(len(lines), 1)
    likeness = cosines(*map(embed, passages))
    scores = {
        "STS-B": spearmanr(cosines(embed(first), embed(second)).diagonal(), ratings.astype(float))[0],
        "Lee": spearmanr(cosines(stories, stories)[pairs], np.loadtxt(GENSIM_DATA / "similarities0-1.txt")[pairs])[0],
        "passages": np.mean(1 / (likeness >= likeness.diagonal()[:, None]).sum(axis=1)),
        "SST-2": labelling(embed, data / "tasks/sst2"),
        "TREC": labelling(embed, data / "tasks/trec"),
    }
    return {name: 100 * score for name, score in scores.items()} | {"mean": 100 * np.mean(list(scores.values()))}


def labelling(embed: Embed, stem: Path) -> float:
    (known, train), (labels, test) = columns(Path(f"{stem}-train.tsv")), columns(Path(f"{stem}-test.tsv"))
    if sparse.issparse(rows := embed(train)):
        return RidgeClassifier().fit(rows, known).score(embed(test), labels)
    return np.mean(classify(rows, known, embed(test)) == labels)


def topic_scores(fit: Callable[[Texts], Embed], stem: Path) -> dict[str, float]:
    (known, train), (labels, test) = columns(Path(f"{stem}-train.tsv")), columns(Path(f"{stem}-test.tsv"))
    embed, names, random = fit(train), np.unique(known), np.random.default_rng(0)
    rows = normalize(embed(test))
    clusterings = (KMeans(len(names), n_init=1, random_state=seed).fit_predict(rows) for seed in range(3))
    chosen = [random.choice(np.flatnonzero(known == name), SHOTS, replace=False) for name in np.tile(names, DRAWS)]
    sums = sparse.kron(sparse.eye(len(chosen)), np.ones((1, SHOTS)), "csr")
    centroids = sums @ normalize(embed([train[number] for number in np.concatenate(chosen)]))
    guesses = cosines(rows, centroids).reshape(len(test), DRAWS, len(names)).argmax(axis=2)
    return {
        f"{stem.name} clusters": 100 * np.mean([normalized_mutual_info_score(labels, each) for each in clusterings]),
        f"{stem.name} few": 100 * np.mean(names[guesses] == labels[:, None]),
    }


def passage_pairs(path: Path) -> list[Texts]:
    random, span = np.random.default_rng(0), 2 * SIZE + GAP
    with open(path, encoding="utf-8") as lines:
        documents = list(itertools.islice((tokens for tokens in map(str.split, lines) if len(tokens) >= span), PAIRS))
    stretches = [tokens[(start := random.integers(len(tokens) - span + 1)) : start + span] for tokens in documents]
    return [[tokens[:SIZE] for tokens in stretches], [tokens[-SIZE:] for tokens in stretches]]


def trained(system: str, corpus: Path, workers: int) -> Callable[[Texts], Embed]:
    """Train a system on the corpus, and return what fits it to some texts."""
    tf_idf = functools.partial(TfidfVectorizer, analyzer=list, sublinear_tf=True)
    cbow = {name: value for name, value in SYSTEMS["CBOW"].items() if name != "model"}
    match system:
        case "tf-idf":
            return lambda texts: tf_idf().fit(texts).transform
        case "lsa":
            return lambda texts: make_pipeline(tf_idf(), TruncatedSVD(100, random_state=0)).fit(texts).transform
        case "own" | "own-dense":
            return lambda texts: GloveVectorizer(lexical=system == "own").fit(texts).transform
        case "doc2vec":
            model = Doc2Vec(corpus_file=str(corpus), dm=0, sample=1e-4, epochs=5, workers=workers)
            return lambda _: lambda texts: np.array([model.infer_vector(text, epochs=30) for text in texts])
        case "minilm":
            from sentence_transformers import SentenceTransformer

            model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
            return lambda _: lambda texts: model.encode(list(map(" ".join, texts)))
        case "word2vec":
            wv = Word2Vec(corpus_file=str(corpus), workers=workers, **cbow).wv
            return lambda texts: GloveVectorizer(wv, lexical=False).fit(texts[:1]).transform
    model = Glove(corpus_file=corpus, workers=workers)
    if system == "vectorizer":
        return lambda texts: GloveVectorizer(model).fit(texts).transform
    embed = {"embed": lambda: model.embed, "mean": lambda: plain_mean(model.wv), "model2vec": lambda: exported(model)}
    return lambda _: embed[system]()


def plain_mean(wv: KeyedVectors) -> Embed:
    return lambda texts: np.array([wv.get_mean_vector(text or [""]) for text in texts])


def exported(model: Glove) -> Embed:
    from model2vec import StaticModel

    with tempfile.TemporaryDirectory() as folder:
        save_model2vec(model, folder)
        loaded = StaticModel.from_pretrained(folder)
    return lambda texts: loaded.encode(list(map(" ".join, texts)))


def main(arguments: list[str] | None = None) -> None:
    systems = "embed vectorizer own own-dense model2vec mean tf-idf lsa doc2vec word2vec minilm".split()  # noqa: SIM905
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("data", type=Path, help="the scorecard's folder")
    parser.add_argument("--passages", type=Path, required=True, help="long documents that the corpus lacks")
    parser.add_argument("--topics", type=Path, nargs="*", default=[], help="stems of files of label<TAB>text")
    parser.add_argument("--systems", nargs="+", choices=systems, default=systems)
    options = parser.parse_args(arguments)
    common.warm_up()
    passages, rows = passage_pairs(options.passages), []
    documents = list(map(str.split, options.corpus.read_text("utf-8").splitlines()))
    sample = [tokens[start : start + 100] for tokens in documents for start in range(0, len(tokens), 100)]
    sample = sample[:: len(sample) // FITTED_PASSAGES + 1]
    del documents
    for system in options.systems:
        started = time.perf_counter()
        fit, row = trained(system, options.corpus, options.workers), {"system": system}
        if not system.startswith("own"):
            embed = fit(sample)
            row["seconds to train"], started = time.perf_counter() - started, time.perf_counter()
            row["texts a second"] = embed(passages[0] + passages[1]).shape[0] / (time.perf_counter() - started)
            row |= general_scores(embed, options.data, passages)
        rows.append(functools.reduce(dict.__or__, (topic_scores(fit, stem) for stem in options.topics), row))
    common.report(rows)


if __name__ == "__main__":
    main()
