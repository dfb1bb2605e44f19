"""What a file's name says about its format. The command's parser reads this, so it imports nothing heavy."""

from pathlib import PurePath
from urllib.parse import unquote, urlsplit

from .._runtime.files import PathLike, expand, is_url

FORMATS = ("gensim", "glove", "word2vec", "word2vec-binary", "stanford")
FORMAT_BY_EXTENSION = {".txt": "glove", ".vec": "word2vec", ".bin": "word2vec-binary"}
_OF_OTHER_FORMATS = """
    .npy .npz .csv .tsv .json .jsonl .parquet .arrow .feather .xls .xlsx .h5 .hdf5 .mat .rds .pt .pth .safetensors .onnx
    .magnitude .ftz .db .sqlite
""".split()  # noqa: SIM905
_OF_MODELS = (".model", ".kv", ".wordvectors", ".pkl", ".pickle")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".lz4")


def format_for(path: PathLike, default: str) -> str:
    """The format that a name stands for, if any. ValueError if that is not one that we write."""
    extension = extension_of(path)
    if extension in _OF_OTHER_FORMATS:
        raise ValueError(f"cannot write {path}: {extension} is another format; end the name with .txt, .vec or .bin")
    return "gensim" if extension in _OF_MODELS else FORMAT_BY_EXTENSION.get(extension, default)


def file_name(path: PathLike) -> PurePath:
    """The last part of a path or URL, without the query, which a downloaded file may still carry."""
    if is_url(path):
        path = unquote(urlsplit(expand(path)).path)
    name = PurePath(path).name
    before_query = PurePath(name.partition("?")[0])
    return before_query if before_query.suffix else PurePath(name)


def compression_of(path: PathLike) -> str | None:
    """The last extension, if it is a compression's."""
    extension = PurePath(path).suffix.lower()
    return extension if extension in COMPRESSIONS else None


def extension_of(path: PathLike) -> str:
    """The extension under any compression's, in lower case."""
    name = file_name(path)
    while compression_of(name):
        name = PurePath(name.stem)
    return name.suffix.lower()
