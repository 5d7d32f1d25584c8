"""Tables that arrive one match at a time, as CSV, as Parquet or as columns in memory."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, islice, repeat, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...errors import MissingExtra
from ..text import spreadsheet_text

# Each column's name and type: str, int or float. Any of them may have gaps.
Schema = Mapping[str, type]
Values = NDArray[Any] | list[Any]

DIGITS = 6  # after the point, in CSV
_LONGEST_HEADER = 1 << 16
_GROUP_ROWS = 1 << 16  # of a Parquet file; they are in memory together


class Block(NamedTuple):
    """One match's rows. A column that it lacks is a gap in all of them."""

    size: int
    constants: dict[str, Any]  # the columns that are the same in every row
    columns: dict[str, Values]  # numbers in arrays, with NaN for a gap; text in lists, with None
    spelled: tuple[list[str], list[bytes]] | None = None  # a header, and each row as CSV under it

    def as_csv(self, schema: Schema) -> "Block":
        """The rows spelled now, in a worker, and good only for ``write_csv``.

        The whole table may differ from ``schema`` in the columns of numbers at its end.
        """
        return Block(self.size, {}, {}, (list(schema), _lines(self, schema)))


def gather(blocks: Sequence[Block], schema: Schema) -> dict[str, Values]:
    """Whole columns. Floats are in arrays; the others are in lists, where a gap can be None."""
    table: dict[str, Values] = {}
    for name, kind in schema.items():
        parts = [
            block.columns[name]
            if name in block.columns
            else [block.constants.get(name)] * block.size
            for block in blocks
        ]
        if kind is str:
            table[name] = [text for part in parts for text in part]
            continue
        numbers = np.concatenate([np.empty(0), *(np.asarray(part, float) for part in parts)])
        if kind is int:
            whole = np.nan_to_num(numbers).astype(np.int64).astype(object)
            whole[np.isnan(numbers)] = None
            numbers = whole.tolist()
        table[name] = numbers
    return table


def write_csv(file: BinaryIO, blocks: Iterable[Block], schema: Schema) -> None:
    file.write(b",".join(map(_text, schema)) + b"\r\n")
    for block in blocks:
        header, lines = block.spelled or (list(schema), _lines(block, schema))
        if header != list(schema):
            lines = _rearranged(lines, header, list(schema))
        file.write(b"\r\n".join([*lines, b""]))


def _rearranged(lines: list[bytes], header: list[str], wanted: list[str]) -> list[bytes]:
    """``wanted`` has all of ``header``. From where the two differ, no cell may hold a comma."""
    same = next(at for at, (had, name) in enumerate(zip_longest(header, wanted)) if had != name)
    moved = header[same:]
    # A line is split into the part that stays, each cell that moves, and an empty one for gaps.
    places = [1 + moved.index(name) if name in moved else -1 for name in wanted[same:]]
    pick = itemgetter(0, *places)
    return [b",".join(pick([*line.rsplit(b",", len(moved)), b""])) for line in lines]


def _lines(block: Block, schema: Schema) -> list[bytes]:
    """Each run of like columns is spelled in one call, which is what makes this quick."""
    if not block.size:
        return []

    def varying_type(name: str) -> type | None:
        return schema[name] if name in block.columns else None

    runs: list[Iterable[bytes]] = []  # each has a piece of every line
    for kind, names in groupby(schema, varying_type):
        if kind is None:
            cells = (_cell(block.constants.get(name), schema[name]) for name in names)
            runs.append(repeat(b",".join(cells), block.size))
        elif kind is str:
            runs += (map(_text, block.columns[name]) for name in names)
        else:
            runs.append(_numbers(np.array([block.columns[name] for name in names], float).T, kind))
    return [b",".join(pieces) for pieces in zip(*runs, strict=True)]


def _cell(value: Any, kind: type) -> bytes:
    if kind is str or value is None:
        return _text(value)
    return _numbers(np.array([[value]], float), kind)[0]


def _numbers(rows: NDArray[np.float64], kind: type) -> list[bytes]:
    # msgspec spells numbers several times faster than the csv module, and NaN as null.
    text = msgspec.json.encode((rows.round(DIGITS) + 0.0).tolist())[2:-2]
    text = text.replace(b".0", b"") if kind is int else text
    return text.replace(b"null", b"").split(b"],[")


@lru_cache(4096)
def _text(value: str | None) -> bytes:
    if not value:
        return b""
    line = io.StringIO()
    csv.writer(line).writerow([spreadsheet_text(value)])
    return line.getvalue().removesuffix("\r\n").encode()


def read_header(path: Path) -> list[str]:
    """The columns of a CSV or Parquet file, or none if it is neither."""
    if path.suffix.lower() != ".parquet":
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.readline(_LONGEST_HEADER).rstrip("\n").split(",")
    import pyarrow as pa
    from pyarrow import parquet

    try:
        return parquet.read_schema(path).names
    except (pa.ArrowException, OSError):
        return []


def read_column(path: Path) -> set[str] | None:
    """The values in the first column of a CSV file, or None if it cannot be read."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        try:
            return {row[0] for row in islice(csv.reader(file), 1, None) if row}
        except csv.Error:
            return None


def require_parquet() -> None:
    from importlib.util import find_spec

    if not find_spec("pyarrow"):
        raise MissingExtra("Parquet", "parquet")


def write_parquet(file: BinaryIO, blocks: Iterable[Block], schema: Schema) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    fields = pa.schema({name: types[kind] for name, kind in schema.items()})
    repeating = [name for name, kind in schema.items() if kind is not float]
    with parquet.ParquetWriter(file, fields, use_dictionary=repeating) as writer:  # pyright: ignore[reportArgumentType]
        for group in _groups(blocks):
            columns = gather(group, schema).items()
            arrays = [pa.array(own, types[schema[name]], from_pandas=True) for name, own in columns]
            writer.write_table(pa.table(arrays, schema=fields))


def _groups(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    group, size = [], 0
    for block in blocks:
        group.append(block)
        if (size := size + block.size) >= _GROUP_ROWS:
            yield group
            group, size = [], 0
    if size:
        yield group
