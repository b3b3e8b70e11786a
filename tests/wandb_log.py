"""Reads back what the W&B client wrote while offline."""

import json


def records(folder):
    """The file is a LevelDB log after a 7-byte header: blocks of 32 KiB, which hold fragments of records."""
    from wandb.proto.wandb_internal_pb2 import Record

    (path,) = {path.resolve() for path in folder.glob("wandb/*/*.wandb")}
    data, position, pending = path.read_bytes(), 7, b""
    while position + 7 <= len(data):
        if (left := -position % 32768) < 7:
            position += left
        length, kind = int.from_bytes(data[position + 4 : position + 6], "little"), data[position + 6]
        pending += data[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):  # a whole record, or the last fragment of one
            yield Record.FromString(pending)
            pending = b""


def history(folder):
    logged = (record.history.item for record in records(folder) if record.HasField("history"))
    return [{item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items} for items in logged]
