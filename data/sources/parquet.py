"""Parquet files. Their metadata says how large they are before any data is read."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid
from casebench.data.sources.limits import check_cell_length, check_nesting, check_shape, check_size
from casebench.data.sources.records import Upload
from casebench.data.sources.typed import read_frame
from casebench.data.wording import quoted


def read_parquet(file: Upload) -> CellGrid:
    try:
        texts = _checked_text_columns(file)
        # As dictionaries, so that one long text in a million rows is measured before it is copied.
        table = pq.ParquetFile(pa.BufferReader(file.content), read_dictionary=texts).read()
        while any(pa.types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
        _check_texts(file.name, table)
        frame = table.to_pandas()
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        cause = quoted(str(error))
        raise InputError(f"{file.name}: this Parquet file is damaged ({cause}); export it again") from error
    return read_frame(file.name, frame)


def _checked_text_columns(file: Upload) -> list[str]:
    about = pq.read_metadata(pa.BufferReader(file.content))
    check_shape(file.name, about.num_rows, about.num_columns)
    leaves = [about.schema.column(n) for n in range(about.num_columns)]
    check_nesting(file.name, max((leaf.max_definition_level for leaf in leaves), default=0))
    chunks = [about.row_group(g).column(n) for g in range(about.num_row_groups) for n in range(len(leaves))]
    check_size(file.name, sum(chunk.total_uncompressed_size for chunk in chunks))
    # A list holds many values in one row.
    check_shape(file.name, sum(chunk.num_values for chunk in chunks) // max(len(leaves), 1), len(leaves))
    return [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]


def _check_texts(file: str, table: pa.Table) -> None:
    size = 0
    for name, column in zip(table.column_names, table.columns, strict=True):
        for chunk in column.chunks:
            if pa.types.is_dictionary(chunk.type) and pa.types.is_string(chunk.type.value_type):
                lengths = pc.utf8_length(chunk.dictionary)
                check_cell_length(f"{file}, column {quoted(name)}", pc.max(lengths).as_py() or 0)
                size += pc.sum(lengths.take(chunk.indices)).as_py() or 0
    check_size(file, size)
