"""Graphs and baskets, beside skip-gram: node classification, link prediction and the next item in a basket.

DATA has NAME-edges.tsv and NAME-labels.tsv for each graph, and NAME-baskets.txt with a basket a line, oldest first.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import report, warm_up
from gensim.models import Word2Vec
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.stats import mannwhitneyu

from gensim_glove import Glove, evaluate

SKIP_GRAM = {"sg": 1, "window": 10}  # as in DeepWalk and node2vec; the rest is Gensim's default
WALKS_PER_NODE, WALK_LENGTH = 10, 80
HELD_OUT = 0.1  # of the edges, and of the baskets
TOP = 10

Model = Glove | Word2Vec
Row = dict[str, Any]
Question = tuple[list[int], list[int], int]  # the items to ask with, those that are no answers, and the answer


def adjacency(edges: np.ndarray, nodes: int) -> sparse.csr_array:
    """The symmetric matrix of a list of edges."""
    matrix = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(nodes, nodes))
    return matrix + matrix.T


def random_walks(graph: sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    """A uniform walk in each row."""
    degrees = np.diff(graph.indptr)
    steps = [random.permutation(np.flatnonzero(degrees).repeat(WALKS_PER_NODE))]
    while len(steps) < WALK_LENGTH:
        steps.append(graph.indices[graph.indptr[steps[-1]] + random.integers(degrees[steps[-1]])])
    return np.stack(steps, axis=1)


class Graph:
    """Walks on a graph without some of its edges. A spanning forest stays, so that no node is cut off."""

    def __init__(self, edges_file: Path, seed: int) -> None:
        random, edges = np.random.default_rng(seed), np.loadtxt(edges_file, int)
        labels = np.loadtxt(edges_file.with_name(edges_file.name.replace("edges", "labels")), str)
        self.labels, nodes = {int(node): label for node, label in labels}, edges.max() + 1

        lengths = sparse.csr_array((1 + random.random(len(edges)), tuple(edges.T)), shape=(nodes, nodes))
        forest = minimum_spanning_tree(lengths)
        is_spare = np.ravel((forest + forest.T)[tuple(edges.T)]) == 0
        held = random.permutation(np.flatnonzero(is_spare))[: round(HELD_OUT * len(edges))]
        self.corpus = random_walks(adjacency(np.delete(edges, held, axis=0), nodes), random)

        pairs = random.choice(np.unique(edges), (20 * len(held), 2))
        is_link = (adjacency(edges, nodes) + sparse.eye_array(nodes))[tuple(pairs.T)] > 0
        self.links, self.others = edges[held], pairs[~is_link]

    def scores(self, model: Model) -> Row:
        """Accuracy of the nodes' classes, and how often a held-out edge has a higher cosine than a random pair."""
        links, others = ([model.wv.similarity(*pair) for pair in pairs.tolist()] for pairs in (self.links, self.others))
        return {
            "classes": 100 * evaluate(model.wv, words=self.labels)["labelled words"].value,
            "links (AUC)": 100 * float(mannwhitneyu(links, others).statistic) / len(links) / len(others),
        }


class Baskets:
    """Earlier baskets to train on, and questions about the later ones."""

    def __init__(self, file: Path, seed: int) -> None:
        random, numbers = np.random.default_rng(seed), dict[str, int]()
        lines = file.read_text(encoding="utf-8").splitlines()
        baskets = [[numbers.setdefault(item, len(numbers)) for item in line.split()] for line in lines]
        first_held = round((1 - HELD_OUT) * len(baskets))
        self.corpus = baskets[:first_held]
        counts = np.bincount(np.concatenate(self.corpus), minlength=len(numbers))
        self.popular = np.argsort(-counts, kind="stable").tolist()

        self.questions: dict[str, list[Question]] = {"next, from the last": [], "next, from all": [], "missing": []}
        for basket in ([item for item in basket if counts[item] >= 5] for basket in baskets[first_held:]):
            if len(basket) > 1:
                cut, (missing, *rest) = random.integers(1, len(basket)), random.permutation(basket).tolist()
                self.questions["next, from the last"].append(([basket[cut - 1]], basket[:cut], basket[cut]))
                self.questions["next, from all"].append((basket[:cut], basket[:cut], basket[cut]))
                self.questions["missing"].append((rest, rest, missing))

    def scores(self, model: Model) -> Row:
        """Hits by the nearest vectors, and by `predict_output_word`."""
        ways = {"neighbours": model.wv.most_similar, "predicted": model.predict_output_word}
        return {
            f"{task}: {way}": hits
            for way, ask in ways.items()
            for task, hits in self.hits(lambda items, n, ask=ask: [item for item, _ in ask(items, topn=n)]).items()
        }

    def hits(self, suggest: Callable[[list[int], int], list[int]]) -> Row:
        """How often the answer is among the first TOP suggestions that are not in the basket already."""

        def is_hit(items: list[int], taken: list[int], answer: int) -> bool:
            return answer in [item for item in suggest(items, TOP + len(taken)) if item not in taken][:TOP]

        return {task: 100 * np.mean([is_hit(*each) for each in asked]) for task, asked in self.questions.items()}


def measure(task: Graph | Baskets, train: Callable[..., Model], corpus: Any, **settings: Any) -> Row:
    """Time and score one system."""
    started, cpu_started = time.perf_counter(), time.process_time()
    model = train(corpus, **settings)
    return {"seconds": time.perf_counter() - started, "CPU": time.process_time() - cpu_started} | task.scores(model)


def rows(name: str, task: Graph | Baskets, arguments: argparse.Namespace) -> Iterator[Row]:
    """Skip-gram's results, and then ours."""
    shared = {"workers": arguments.workers, "seed": arguments.seed}
    cached = arguments.cache and arguments.cache / f"{name}-{arguments.seed}-{arguments.workers}.json"
    if cached and cached.exists():
        peer = json.loads(cached.read_text())
    else:
        lists = task.corpus.tolist() if isinstance(task, Graph) else task.corpus  # Word2Vec reads these fastest
        peer = measure(task, Word2Vec, lists, **SKIP_GRAM, **shared)
        if cached:
            cached.write_text(json.dumps(peer))
    yield {name: "skip-gram", "speed": 1.0} | peer

    systems: dict[str, Row] = {"Glove": {}}
    if isinstance(task, Baskets):
        systems["Glove, ordered=False"] = {"ordered": False}
    for system, settings in systems.items():
        own = measure(task, Glove, task.corpus, backend="cpu", **settings, **shared)
        yield {name: system, "speed": peer["seconds"] / own["seconds"]} | own
    if isinstance(task, Baskets):
        hits = task.hits(lambda _, n: task.popular[:n])
        yield {name: "popularity"} | {f"{question}: predicted": value for question, value in hits.items()}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1, help="of the splits, the walks and the models")
    parser.add_argument("--cache", type=Path, help="an existing folder that keeps skip-gram's results between runs")
    arguments = parser.parse_args(argv)
    tasks = [(Graph, path) for path in sorted(arguments.data.glob("*-edges.tsv"))]
    tasks += [(Baskets, path) for path in sorted(arguments.data.glob("*-baskets.txt"))]
    if not tasks:
        parser.error(f"{arguments.data} has no *-edges.tsv and no *-baskets.txt")

    warm_up()
    Glove(np.arange(100).reshape(10, 10), min_count=1, ordered=False, backend="cpu")  # the kernels for integers
    for kind, path in tasks:
        report(list(rows(path.stem.rpartition("-")[0], kind(path, arguments.seed), arguments)))


if __name__ == "__main__":
    main()
