"""Downloading a dataset's files."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import requests

from nidsbench.errors import InputError
from nidsbench.files import atomic
from nidsbench.plugins.dataset import Download

Progress = Callable[[int, int | None], object]

_TIMEOUT_SECONDS = 60


def fetch(download: Download, folder: Path, progress: Progress = lambda done, total: None) -> bool:
    """Save the file whole and with the right hash, or not at all. False if it was there already."""
    target = folder / download.name
    try:
        if target.exists():
            if _sha256(target) == download.sha256:
                return False
            raise InputError(f"{target} exists with other contents. Move it away and fetch again")
        with atomic(target) as partial:
            _save(download.url, partial, progress)
            if (found := _sha256(partial)) != download.sha256:
                raise InputError(
                    f"the file from {download.url} has the SHA-256 hash {found}, "
                    f"not {download.sha256}. It was not kept"
                )
    except requests.RequestException as error:
        raise InputError(f"{download.url} could not be downloaded: {error}") from error
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}") from error
    return True


def _save(url: str, path: Path, progress: Progress) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as reply, path.open("wb") as file:
        reply.raise_for_status()
        length = reply.headers.get("Content-Length", "")
        for chunk in reply.iter_content(1 << 20):
            if not file.tell() and chunk.lstrip().lower().startswith((b"<!doctype", b"<html")):
                raise InputError(f"{url} answered with an HTML page, which may be a form or login")
            file.write(chunk)
            progress(file.tell(), int(length) if length.isdigit() else None)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
