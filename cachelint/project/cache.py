"""The folder in which one project's runs remember things. Any fault in it is a miss, never an error."""

import os
import re
import stat
import time
import zlib
from contextlib import suppress

_MAGIC = b"cachelint-cache"
_TAGS = {"CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n", ".gitignore": b"*\n"}
_OWN_FILE = r"[a-z-]+\.cache(?:\.\d+)?"
_UNUSED_SECONDS = 30 * 24 * 3600
_ABANDONED_SECONDS = 3600
_BINARY = getattr(os, "O_BINARY", 0)
_READ = os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
_CREATE = os.O_WRONLY | _BINARY | os.O_CREAT | os.O_EXCL


class CacheFolder:
    """Each file starts with a seal: its key, a checksum, and the inode and time that it was written with.

    Neither git nor an archive can reproduce both of those, so a cache that came with a checkout is never believed.
    """

    def __init__(self, folder: str | None) -> None:
        self.folder = folder

    def load(self, name: str, key: str) -> bytes | None:
        if self.folder is None:
            return None
        with suppress(OSError), open(os.open(f"{self.folder}/{name}.cache", _READ), "rb") as file:
            status = os.fstat(file.fileno())
            seal = _seal(key, status)
            if stat.S_ISREG(status.st_mode) and _is_mine(status) and file.read(len(seal)) == seal:
                checksum, content = file.readline(), file.read()
                return content if checksum == _checksum(content) else None
        return None

    def save(self, name: str, key: str, content: bytes) -> None:
        if self.folder is None:
            return
        path = f"{self.folder}/{name}.cache"
        draft = f"{path}.{os.getpid()}"
        with suppress(OSError):
            _prepare(self.folder)
            try:
                with open(os.open(draft, _CREATE, 0o600), "wb") as file:
                    status = os.fstat(file.fileno())
                    file.writelines([_seal(key, status), _checksum(content), content])
                os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
                os.replace(draft, path)
            finally:
                with suppress(FileNotFoundError):
                    os.remove(draft)


def _seal(key: str, status: os.stat_result) -> bytes:
    return b"%s %d %d %s\n" % (_MAGIC, status.st_ino, status.st_mtime_ns, key.encode())


def _checksum(content: bytes) -> bytes:
    return b"%d %d\n" % (len(content), zlib.crc32(content))


def _is_mine(status: os.stat_result) -> bool:
    return os.name != "posix" or status.st_uid == os.geteuid()


def _prepare(folder: str) -> None:
    if os.path.islink(folder):
        raise PermissionError("a checkout could point a link anywhere")
    if os.path.isdir(folder):
        for entry in list(os.scandir(folder)):
            if entry.name[-1].isdigit() and re.fullmatch(_OWN_FILE, entry.name) and _age(entry) > _ABANDONED_SECONDS:
                os.remove(entry)
        return
    os.makedirs(folder, 0o700, exist_ok=True)
    for name, content in _TAGS.items():
        with open(os.open(f"{folder}/{name}", _CREATE, 0o600), "wb") as file:
            file.write(content)
    _remove_unused(os.path.dirname(folder))


def _remove_unused(parent: str) -> None:
    """A new project's arrival clears out the projects that nothing was saved for in a month."""
    for project in list(os.scandir(parent)):
        with suppress(OSError):
            if project.is_dir(follow_symlinks=False) and _age(project) > _UNUSED_SECONDS:
                names = set(os.listdir(project))
                if names > _TAGS.keys() and all(re.fullmatch(_OWN_FILE, name) for name in names - _TAGS.keys()):
                    for name in names:
                        os.remove(os.path.join(project, name))
                    os.rmdir(project)


def _age(entry: os.DirEntry[str]) -> float:
    return time.time() - entry.stat(follow_symlinks=False).st_mtime
