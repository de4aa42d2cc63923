"""The container: an uncompressed zip file of JSON and .npy arrays."""

import io
import json
import math
import os
import re
import secrets
import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np

PathOrFile = str | os.PathLike[str] | IO[bytes]

_DOCUMENT = "model.json"
_UNIT = r"\[(?:[1-9]\d{0,5})?(?:[YMWDhm]|[munpfa]?s)\]"
# NumPy's own parsers take far more than we write, and not all of it safely.
DTYPE = re.compile(rf"\|[biu]1|<[iuf][248]|(?:<U|\|S)[1-9]\d{{0,5}}|<[Mm]8{_UNIT}")
_HEADER = re.compile(
    rf"\x93NUMPY\x01\x00..\{{'descr': '({DTYPE.pattern})', 'fortran_order': False, "
    r"'shape': \(([\d, ]+)\), \} *\n",
    re.DOTALL,
)


def is_path(file: Any) -> bool:
    """Or else a binary file object."""
    if isinstance(file, str | bytes | os.PathLike):
        return True
    if isinstance(file, io.TextIOBase) or not (hasattr(file, "read") or hasattr(file, "write")):
        raise TypeError(
            f"path must be a path, or a file opened in binary mode. Got {type(file).__name__}."
        )
    return False


def write_archive(path: Any, document: Any, arrays: dict[str, np.ndarray]) -> None:
    """The arrays must be little-endian and in C order."""
    destination = _replacing if is_path(path) else _buffering
    with destination(path) as file, zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(document, allow_nan=False, separators=(",", ":"))
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


@contextmanager
def _buffering(file: IO[bytes]) -> Iterator[BinaryIO]:
    """A zip file is written with seeks, which a pipe or a compressed stream does not allow."""
    buffer = io.BytesIO()
    yield buffer
    buffer.seek(0)
    shutil.copyfileobj(buffer, file)


@contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its place once it is whole and on the disk."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot save to {os.fspath(path)!r}, which is not a regular file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {os.fspath(path)!r}: no such directory.")
    draft = target.with_name(f".boskage-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


class Archive:
    """Reads each member at most once, so that no more is read than the file holds."""

    def __init__(self, file: BinaryIO) -> None:
        self._zip = zipfile.ZipFile(file)
        self._unread = {member.filename: member for member in self._zip.infolist()}
        members = self._unread.values()
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("It has been compressed.")
        if sum(member.compress_size for member in members) > file.seek(0, os.SEEK_END):
            raise ValueError("Its members claim more bytes than it has.")

    def _read(self, name: str) -> bytes:
        if name not in self._unread:
            raise ValueError(f"{name} is missing, or is used twice.")
        return self._zip.read(self._unread.pop(name))  # which compares the CRC

    def document(self) -> Any:
        return json.loads(self._read(_DOCUMENT))

    def array(self, name: str) -> np.ndarray:
        data = self._read(f"{name}.npy")
        start = 10 + int.from_bytes(data[8:10], "little")
        header = _HEADER.fullmatch(data[:start].decode("latin-1"))
        if header is None:
            raise ValueError(f"{name}.npy is not an array of numbers, text or times.")
        dtype, shape = np.dtype(header[1]), [int(n) for n in re.findall(r"\d+", header[2])]
        # An empty array could otherwise have any number of rows.
        if math.prod(shape) * dtype.itemsize != len(data) - start or max(shape) > len(data):
            raise ValueError(f"{name}.npy does not have the size that it states.")
        if dtype.kind == "U" and (np.frombuffer(data, "<u4", offset=start) > sys.maxunicode).any():
            raise ValueError(f"{name}.npy is not Unicode.")
        array = np.frombuffer(data, dtype, offset=start).reshape(shape)
        return array.astype(dtype.newbyteorder("="))
