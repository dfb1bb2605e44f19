"""Adapt general vectors to a small corpus of another kind: do general scores survive, and are new words sensible?

python benchmarks/fine_tuning.py general.txt domain.txt --sets eval/
"""

import copy

import common
from gensim.models import KeyedVectors

from gensim_glove import Glove


def merged(general: KeyedVectors, tuned: KeyedVectors) -> KeyedVectors:
    """The general vocabulary with the tuned vectors in place, so that every row is scored on the same items."""
    known, result = [word for word in tuned.index_to_key if word in general], copy.deepcopy(general)
    result.vectors[[general.key_to_index[word] for word in known]] = tuned[known]
    return result


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("general")
    parser.add_argument("domain")
    options = parser.parse_args()
    model = Glove(corpus_file=options.general, workers=options.workers)
    general = copy.deepcopy(model.wv)
    results = {"general": general}
    for mu in 0, 0.1, 1, 10:
        results[f"pretrained, mu={mu}"] = Glove(corpus_file=options.domain, pretrained=general, mu=mu).wv
    model.build_vocab(corpus_file=options.domain, update=True)
    for accumulate in False, True:
        updated = copy.deepcopy(model)
        updated.train(corpus_file=options.domain, accumulate=accumulate)
        results[f"update, accumulate={accumulate}"] = updated.wv
    common.report(
        [{"vectors": name} | common.scores(merged(general, wv), options.sets) for name, wv in results.items()]
    )

    tuned = Glove(corpus_file=options.domain, pretrained=general).wv
    for word in [word for word in tuned.index_to_key if word not in general][:15]:
        print(f"{word}:", *(near for near, _ in general.similar_by_vector(tuned[word], topn=5)))


if __name__ == "__main__":
    main()
