"""The tables in a set of files, with archives opened as streams rather than unpacked."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from nidsbench import InputError

MAX_NESTING = 3

_TABLES = {
    ".jsonl",
    ".ndjson",
    ".csv",
    ".tsv",
    ".txt",
    ".data",
    ".log",
    ".labeled",
    ".arff",
    ".parquet",
    ".pq",
}
_ARCHIVES = {".zip", ".gz", ".bz2", ".xz"}
# Listed so that the reader can say that it left them out.
_UNSUPPORTED = {".xlsx", ".xls", ".ods", ".7z", ".rar", ".tar", ".tgz", ".zst", ".feather"}
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Member:
    """A file, or one inside an archive. It can be opened any number of times."""

    name: str
    opener: Opener

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except _DAMAGE as error:
            raise InputError(f"{self.name} cannot be read: {error}") from error

    @property
    def supported(self) -> bool:
        return _UNSUPPORTED.isdisjoint(PurePath(self.name.lower()).suffixes[-2:])


def may_hold_flows(path: PurePath) -> bool:
    """Judged by name alone."""
    name = path.name.lower()
    return (
        path.suffix.lower() in _TABLES | _ARCHIVES | _UNSUPPORTED
        and not name.startswith(("readme", "license", "licence", "~$"))
        and ".pcap" not in name
        and not any(part.startswith((".", "__MACOSX")) for part in path.parts)
    )


def members(path: Path) -> list[Member]:
    return list(_unpacked(Member(path.name, lambda: path.open("rb")), 0))


def _unpacked(member: Member, depth: int) -> Iterator[Member]:
    if depth > MAX_NESTING:
        raise InputError(f"{member.name} lies inside more than {MAX_NESTING} archives")
    with member.open() as stream:
        start = stream.read(8) if member.supported else b""
        if start.startswith(b"PK\x03\x04"):
            names = [n for n in zipfile.ZipFile(stream).namelist() if may_hold_flows(PurePath(n))]
            inner = [Member(f"{member.name}/{n}", partial(_zipped, member, n)) for n in names]
        else:
            inner = [
                Member(member.name, partial(_decompressed, member, decompress))
                for magic, decompress in _DECOMPRESSORS.items()
                if start.startswith(magic)
            ]
    if not inner:
        yield member
    for each in inner:
        yield from _unpacked(each, depth + 1)


@contextmanager
def _zipped(archive: Member, name: str) -> Iterator[IO[bytes]]:
    with archive.opener() as outer, zipfile.ZipFile(outer) as opened, opened.open(name) as stream:
        yield stream


@contextmanager
def _decompressed(member: Member, decompress: Callable[..., Any]) -> Iterator[IO[bytes]]:
    with member.opener() as outer, decompress(outer) as stream:
        yield stream
