"""Small files of Iceberg's metadata, for the fuzzer to start from."""

import json
import struct
import zlib


def integer(number):
    rest, encoded = (number << 1) ^ (number >> 63), b""
    while rest > 127:
        rest, encoded = rest >> 7, encoded + bytes([rest & 127 | 128])
    return encoded + bytes([rest])


def sized(data):
    return integer(len(data)) + data


def record(types):
    fields = [{"field-id": field_id, "type": kind} for field_id, kind in types.items()]
    return {"type": "record", "name": "r", "fields": fields}


def container(schema, row, codec):
    if codec == b"deflate":
        row = zlib.compress(row, wbits=-15)
    elif codec == b"snappy":
        row = bytes([len(row), 60 << 2, len(row) - 1]) + row + struct.pack("!I", zlib.crc32(row))
    header = [b"avro.schema", json.dumps(schema, separators=",:").encode(), b"avro.codec", codec]
    marker = bytes(16)
    start = b"Obj\1" + integer(2) + b"".join(map(sized, header)) + integer(0) + marker
    return start + integer(1) + sized(row) + marker


def avro_files():
    listed = record({500: "string", 502: "int", 504: ["null", "int"], 505: "int"})
    yield container(listed, sized(b"m.avro") + integer(0) + integer(1) * 3, b"null")
    bounds = {"type": "array", "items": record({126: "int", 127: "bytes"})}
    fixed = {"type": "fixed", "name": "f", "size": 2}
    partitions = [("long", integer(-40)), ("string", sized(b"a")), ("double", bytes(8))]
    for kind, value in [*partitions, (fixed, b"ab")]:
        file = {100: "string", 101: "string", 102: record({1000: kind}), 103: "long", 104: "long"}
        row = integer(1) + sized(b"f") + sized(b"PARQUET") + value + integer(5) + integer(9)
        row += integer(1) + integer(1) + sized(bytes(4)) + integer(0)
        for codec in b"null", b"deflate", b"snappy":
            yield container(record({0: "int", 2: record({**file, 125: bounds})}), row, codec)


def metadata_files():
    nested = {"type": "map", "key-id": 3, "key": "int", "value-id": 4, "value": "decimal(9, 2)"}
    fields = [{"id": 1, "name": "a", "type": "long"}, {"id": 2, "name": "b", "type": nested}]
    spec = [{"source-id": 1, "transform": "bucket[4]"}]
    yield json.dumps({"format-version": 1, "schema": {"fields": fields}, "partition-spec": spec})
    yield json.dumps(
        {
            "format-version": 2,
            "current-schema-id": 0,
            "schemas": [{"schema-id": 0, "fields": fields}],
            "partition-specs": [{"spec-id": 0, "fields": spec}],
            "properties": {"schema.name-mapping.default": '[{"field-id": 1, "names": ["a"]}]'},
            "current-snapshot-id": 7,
            "snapshots": [{"snapshot-id": 7, "manifest-list": "l", "summary": {"operation": "a"}}],
        }
    )
