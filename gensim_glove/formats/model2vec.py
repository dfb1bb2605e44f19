"""A model as a Model2Vec folder, which needs the `model2vec` extra."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.files import PathLike, publish, real_path
from ..corpus.tokens import spelled_out
from ..model import Glove
from ..pooling import Pooling

_UNKNOWN = "[no word]"  # with a space, so that no token can be it

# The rules of `corpus.raw`, as Oniguruma writes them.
_NOT_SPACES = r"[^\s\x1c-\x1f\x{feff}]+"
_LETTER = r"\p{L}\p{Nl}\p{No}_"
_LETTERS = rf"[{_LETTER}](?:[{_LETTER}\x{{200c}}\x{{200d}}]|(?![\x{{fe00}}-\x{{fe0f}}])\p{{M}})*"
_FINAL_SIGMA = r"(?<=[\p{L}\p{M}])Σ(?!\p{L})"


def save_model2vec(model: Glove, folder: PathLike) -> None:
    """Write what `model.embed` needs to a folder that `model2vec.StaticModel.from_pretrained` opens.

    There `encode` gives `embed`'s rows for strings, by the model's `lowercase` and `tokenize`. Unseen words are
    skipped, even with `subwords`, and integer keys become their digits. The folder must be new, empty or an earlier
    export.

    Examples
    --------
    >>> save_model2vec(Glove([["tea", "with", "milk"]], min_count=1), "drinks")
    >>> from model2vec import StaticModel
    >>> StaticModel.from_pretrained("drinks").encode(["milk tea"]).shape
    (1, 100)
    """
    try:
        from model2vec import StaticModel
    except ImportError as error:
        raise ImportError("this needs Model2Vec: run pip install '.[model2vec]' in gensim_glove's folder") from error

    target, keys = real_path(folder), model.wv.index_to_key
    if not keys:
        raise ValueError("this model has no words; train it first")
    if target.exists() and any(target.iterdir()) and not (target / "model.safetensors").exists():
        raise FileExistsError(f"{folder} holds other files, which an export could replace; name a new folder")
    tokenizer = _tokenizer(model, spelled_out(keys))
    vectors = np.pad(Pooling.of(model.wv).table(keys), ((0, 1), (0, 0)))
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as drafts:
        StaticModel(vectors, tokenizer, normalize=True, max_length=None).save_pretrained(drafts, target.name)
        for draft in Path(drafts).iterdir():
            publish(draft, target / draft.name)


def _tokenizer(model: Glove, words: list[str]) -> Any:
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

    if callable(model.tokenize):
        raise ValueError(
            "a tokenize function cannot be exported; set model.tokenize = False first, "
            "and give Model2Vec that function's tokens with spaces between them"
        )
    tokenizer = Tokenizer(models.WordLevel({word: row for row, word in enumerate([*words, _UNKNOWN])}, _UNKNOWN))
    if model.lowercase:
        final_sigma = normalizers.Replace(Regex(_FINAL_SIGMA), "ς")
        tokenizer.normalizer = normalizers.Sequence([final_sigma, normalizers.Lowercase()])
    pattern = Regex(_LETTERS if model.tokenize else _NOT_SPACES)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(pattern, "removed", invert=True)
    return tokenizer
