"""Packing folders, and unpacking archives so that nothing lands outside their folder."""

from __future__ import annotations

import gzip
import lzma
import os
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from .._errors import FleetError
from .._files import make_folder

_SKIPPED = (".git", "__pycache__")


def pack(folder: Path, archive: Path, source_code: bool = False) -> None:
    """Equal trees give equal bytes. `source_code` leaves out version control and byte code."""

    def plain(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        entry.uid = entry.gid = entry.mtime = 0
        entry.uname = entry.gname = ""
        entry.mode = 0o755 if entry.mode & 0o100 else 0o644
        return None if source_code and PurePosixPath(entry.name).name in _SKIPPED else entry

    with archive.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as stream:  # noqa: SIM117
        with tarfile.open(fileobj=stream, mode="w|") as tar:
            tar.add(folder.resolve(), "content", filter=plain)


def unpack(archive: Path, folder: Path, what: str) -> None:
    """Unpack a tar or zip file as the new `folder`. A single top folder in it is that folder."""
    aside = folder.with_name(f".{folder.name}.unpacking")
    shutil.rmtree(aside, ignore_errors=True)
    make_folder(aside)
    try:
        with archive.open("rb") as stream:
            is_zip = stream.read(4) == b"PK\3\4"
        (_unzip if is_zip else _untar)(archive, aside.resolve(), what)
        top = list(aside.iterdir())
        (top[0] if len(top) == 1 and top[0].is_dir() and not top[0].is_symlink() else aside).rename(folder)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError) as error:
        raise FleetError(f"{what} is not a whole tar or zip archive: {str(error).splitlines()[0]}") from error
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _place(root: Path, name: str, what: str) -> Path:
    """Where an entry goes. No link is ever followed, so links may point anywhere, as a virtual environment's do."""
    relative = PurePosixPath(name)
    path = root.joinpath(*relative.parts)
    if relative.is_absolute() or ".." in relative.parts or os.path.realpath(path) != str(path):
        raise FleetError(
            f"{what} is refused: its entry {name!r} would be written outside its folder or through a link."
        )
    make_folder(path.parent)
    return path


def _untar(archive: Path, root: Path, what: str) -> None:
    with tarfile.open(archive) as tar:
        for entry in tar:
            path = _place(root, entry.name, what)
            if entry.isdir():
                make_folder(path)
            elif entry.issym():
                path.symlink_to(entry.linkname)
            elif entry.islnk():
                os.link(_place(root, entry.linkname, what), path, follow_symlinks=False)
            elif entry.isfile() and (content := tar.extractfile(entry)):
                with path.open("wb") as stream:
                    shutil.copyfileobj(content, stream, 1 << 20)
                path.chmod(0o755 if entry.mode & 0o100 else 0o644)
            else:
                raise FleetError(f"{what} is refused: its entry {entry.name!r} is a device or a pipe.")


def _unzip(archive: Path, root: Path, what: str) -> None:
    with zipfile.ZipFile(archive) as files:
        for entry in files.infolist():
            path = _place(root, entry.filename, what)
            if entry.is_dir():
                make_folder(path)
                continue
            with files.open(entry) as content, path.open("wb") as stream:
                shutil.copyfileobj(content, stream, 1 << 20)
            path.chmod(0o755 if entry.external_attr >> 16 & 0o100 else 0o644)
