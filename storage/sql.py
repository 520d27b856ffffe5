"""DuckDB connections, and values spelled as SQL."""

import glob
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

Row = dict[str, Any]


def new_connection() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    return connection.execute("SET parquet_metadata_cache = true")


def records(result: duckdb.DuckDBPyRelation) -> list[Row]:
    return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def relation(files: Iterable[Path], schema: pa.Schema, are_alike: bool = False) -> str:
    """What to write after FROM to read these Parquet files, even if there are none or some lack a later column.

    If all `are_alike` in their columns, only the first is opened before the query runs.
    """
    columns = ", ".join(f'NULL::{sql_type(field.type)} AS "{field.name}"' for field in schema)
    empty = f"SELECT {columns} WHERE false"
    if not (paths := [literal(glob.escape(file.as_posix())) for file in files]):
        return f"({empty})"
    parts = f"read_parquet([{', '.join(paths)}], hive_partitioning = false, union_by_name = {not are_alike})"
    return f"({empty} UNION ALL BY NAME FROM {parts})"


def sql_type(kind: pa.DataType) -> str:
    if pa.types.is_map(kind):
        return f"MAP({sql_type(kind.key_type)}, {sql_type(kind.item_type)})"
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return f"{sql_type(kind.value_type)}[]"
    if pa.types.is_struct(kind):
        fields = ", ".join(f'"{field.name}" {sql_type(field.type)}' for field in kind)
        return f"STRUCT({fields})"
    names = {"string": "varchar", "binary": "blob", "int8": "tinyint", "date32": "date", "timestamp": "timestamptz"}
    name = str(kind).partition("[")[0].removeprefix("large_")
    return names.get(name, name).upper()
