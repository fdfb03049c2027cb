"""The GPU targets that a HIP program or library holds code for.

Clang puts one "offload bundle" for each source file into the ELF section `.hip_fatbin`. A bundle begins with a table
of its targets, so only that much is read, or decompressed, of a library that can be larger than a gigabyte.
"""

from __future__ import annotations

import mmap
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from . import _zstd
from ._errors import FleetError

_SECTION = b".hip_fatbin"
_NO_BITS = 8  # the type of a section that takes no room in the file
_PLAIN = b"__CLANG_OFFLOAD_BUNDLE__"
_BUNDLE = re.compile(_PLAIN + rb"|CCOB.\0.\0", re.DOTALL)
# For each version of a compressed bundle, what follows its magic, version and method: [total size,] plain size, hash.
_COMPRESSED_HEADERS = {1: struct.Struct("<IQ"), 2: struct.Struct("<IIQ"), 3: struct.Struct("<QQQ")}
_ALIGNMENT = 4096
_TABLE_BYTES = 1 << 16
_COMPRESSED_BYTES = 1 << 18  # more than zstd's largest block, which it decodes only whole
_TARGET = re.compile(rb"-(gfx[0-9a-z-]+?)(?::|$)")


def targets(path: Path) -> set[str]:
    """Names such as gfx1100 or gfx11-generic, without features. Empty when the file has no GPU code or is no ELF."""
    try:
        with path.open("rb") as stream:
            if stream.read(6) != b"\x7fELF\x02\x01":  # HIP runs on 64-bit little-endian hosts only
                return set()
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return {target for start, end in _sections(data) for target in _section_targets(data, start, end)}
    except OSError as error:
        raise FleetError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, OverflowError, IndexError, struct.error, zlib.error) as error:
        raise FleetError(
            f"Cannot tell which GPU targets {path} holds: it is damaged or cut short ({error})."
        ) from error


def _sections(data: mmap.mmap) -> Iterator[tuple[int, int]]:
    (table,) = struct.unpack_from("<Q", data, 0x28)
    entry_size, count, names_index = struct.unpack_from("<HHH", data, 0x3A)
    headers = [struct.unpack_from("<II16xQQ", data, table + index * entry_size) for index in range(count)]
    for name, kind, offset, size in headers:
        name_at = headers[names_index][2] + name
        if kind != _NO_BITS and data[name_at : name_at + len(_SECTION) + 1] == _SECTION + b"\0":
            if offset + size > len(data):
                raise ValueError("its GPU code ends past the end of the file")
            yield offset, offset + size


def _section_targets(data: mmap.mmap, position: int, end: int) -> Iterator[str]:
    while found := _BUNDLE.search(data, position, end):
        start = found.start()
        if found.group() == _PLAIN:
            entries = list(_entries(data[start : start + _TABLE_BYTES]))
            length = max((entry_end for _, entry_end in entries), default=0)
        else:
            table, length = _decompress_table(data, start)
            entries = list(_entries(table))
        for name, _ in entries:
            if target := _TARGET.search(name):
                yield target.group(1).decode()
        # Version 1 stores no length. Its table can appear verbatim in its first bytes, and is not another bundle.
        position = start + (length or _ALIGNMENT)


def _entries(table: bytes) -> Iterator[tuple[bytes, int]]:
    """Each entry's name, and where its code ends in the bundle."""
    if not table.startswith(_PLAIN):
        raise ValueError("a compressed bundle holds no table of targets")
    (count,) = struct.unpack_from("<Q", table, len(_PLAIN))
    position = len(_PLAIN) + 8
    for _ in range(count):
        offset, size, name_length = struct.unpack_from("<QQQ", table, position)
        position += 24 + name_length
        yield table[position - name_length : position], offset + size


def _decompress_table(data: mmap.mmap, start: int) -> tuple[bytes, int]:
    """The beginning of a compressed bundle, and its length in the file (0 in version 1, which does not store it)."""
    version, method = struct.unpack_from("<HH", data, start + 4)
    if version not in _COMPRESSED_HEADERS or method > 1:
        raise FleetError(
            f"The GPU code is compressed in format {version} by method {method}, which this release cannot read. "
            "Build without --offload-compress."
        )
    header = _COMPRESSED_HEADERS[version]
    length = header.unpack_from(data, start + 8)[0] if version > 1 else 0
    body = data[start + 8 + header.size : start + min(length or _COMPRESSED_BYTES, _COMPRESSED_BYTES)]
    if method == 0:
        return zlib.decompressobj().decompress(body, _TABLE_BYTES), length
    return _zstd.head(body, _TABLE_BYTES), length
