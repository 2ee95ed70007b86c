"""Writes the small sample files of internal/format/parquet and internal/format/avro. Run it in the project's root."""

import io
import json
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = [
    {
        "id": i * i,
        "name": None if i % 7 == 0 else f"port {i % 5}",
        "even": i % 2 == 0,
        "tags": None if i % 11 == 0 else [None if j == 2 else f"t{i + j}" for j in range(i % 4)],
        "boat": None if i % 3 == 0 else {"length": i + 0.5, "crew": {f"c{j}": j for j in range(i % 3)}},
    }
    for i in range(60)
]
LINES = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in ROWS)

parquet = Path("internal/format/parquet/testdata")
(parquet / "rows.jsonl").write_text(LINES)
boat = pa.struct({"length": pa.float64(), "crew": pa.map_(pa.string(), pa.int32())})
schema = pa.schema({"id": pa.int64(), "name": pa.string(), "even": pa.bool_(), "tags": pa.list_(pa.string()), "boat": boat})
small_pages = {"row_group_size": 35, "data_page_size": 1, "write_batch_size": 12, "write_statistics": False, "store_schema": False}
deltas = {"id": "DELTA_BINARY_PACKED", "name": "DELTA_BYTE_ARRAY", "tags.list.element": "DELTA_LENGTH_BYTE_ARRAY", "boat.length": "BYTE_STREAM_SPLIT"}
for name, options in {
    "v1-dictionary": {"compression": "none"},
    "v2-delta": {"compression": "none", "data_page_version": "2.0", "use_dictionary": False, "column_encoding": deltas},
    "indexed-checksums": {
        "compression": {"id": "snappy", "name": "gzip", "even": "brotli", "tags.list.element": "zstd", "boat.length": "lz4"},
        "write_page_index": True,
        "write_page_checksum": True,
    },
}.items():
    pq.write_table(pa.Table.from_pylist(ROWS, schema), parquet / f"{name}.parquet", **small_pages, **options)

avro = Path("internal/format/avro/testdata")
(avro / "rows.jsonl").write_text(LINES)


def record(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": field, "type": kind} for field, kind in fields.items()]}


row = record(
    "Row",
    id="long",
    name=["null", "string"],
    even="boolean",
    tags=["null", {"type": "array", "items": ["null", "string"]}],
    boat=["null", record("Boat", length="double", crew={"type": "map", "values": "int"})],
)
for codec in ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"]:
    stored = io.BytesIO()
    fastavro.writer(stored, row, ROWS, codec=codec, sync_interval=600, sync_marker=b"0123456789abcdef")
    (avro / f"{codec}.avro").write_bytes(stored.getvalue())
