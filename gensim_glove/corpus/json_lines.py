"""JSON Lines: an object a line."""

import io
import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.json

from .blocks import BOM, Block


def starts_with_object(first: Block) -> bool:
    """Whether the first line is a JSON object with a key."""
    if not bytes(first.text[:100]).removeprefix(BOM.encode()).lstrip().startswith(b"{"):
        return False
    try:
        return bool(next(_rows(first)))
    except ValueError:
        return False


def keys_until(column: str | None, first: Block) -> list[str]:
    """The keys in a block, up to the first row that has `column`. Rows may leave out what is missing."""
    first.checked()
    keys: dict[str, Any] = {}
    for row in _rows(first):
        keys |= row
        if column is None or column in keys:
            break
    return list(keys)


def parse(block: Block, column: str) -> pa.Array | list[Any]:
    """One column of a block of whole lines."""
    text = block.checked()
    # Left to infer types, Arrow would take some texts for dates, and trip over other columns.
    example = next((value for row in _rows(block) if isinstance(value := row.get(column), str | list) and value), "")
    kind = pa.large_string()
    if isinstance(example, list):
        kind = pa.list_(pa.int64() if isinstance(example[0], int) else kind)
    try:
        table = pyarrow.json.read_json(
            pa.py_buffer(text),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
            pyarrow.json.ParseOptions(explicit_schema=pa.schema({column: kind}), unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        # Python writes NaN for what pandas lacks, and halves of emoji from cut tweets; only it reads them back.
        return [row.get(column) for row in _rows(block)]
    return table[column].combine_chunks()


def _rows(block: Block) -> Iterator[dict[str, Any]]:
    offset = 0
    for line in io.BytesIO(block.text):
        if text := line.decode().lstrip(BOM).strip():
            try:
                row = json.loads(text)
            except ValueError:
                row = None
            if not isinstance(row, dict):
                raise ValueError(
                    f"{block.place(offset)} should be one JSON object, got {text[:60]!r}; "
                    "save the table as JSON Lines, as pandas does with to_json(orient='records', lines=True)"
                )
            yield row
        offset += len(line)
