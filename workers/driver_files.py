"""The driver's own disk, for workers on nodes that do not share it. They fetch only the bytes that they read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import fsspec
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

PROTOCOL = "driver"


def through_driver(location: str) -> str:
    """How a worker reaches a path of the driver's. A URI is the same everywhere."""
    return (
        f"{PROTOCOL}://{quote(location, safe='', errors='surrogateescape')}"
        if Path(location).is_absolute()
        else location
    )


def serve_files(videos: Iterable[str], dataset: str) -> Any:
    """An actor on this node that reads those videos, and reads and writes the dataset's cache."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor = ray.remote(_FileServer).options(
        num_cpus=0, max_concurrency=8, max_restarts=-1, max_task_retries=-1, scheduling_strategy=here
    )
    return actor.remote(set(videos), Path(dataset) / "cache")


def mount(server: Any) -> None:
    """Make `through_driver` locations work in this process."""
    _DriverFiles.server = server
    fsspec.register_implementation(PROTOCOL, _DriverFiles, clobber=True)


class _FileServer:
    def __init__(self, videos: set[str], cache: Path) -> None:
        self._videos, self._cache = videos, cache

    def size(self, name: str) -> int:
        return self._allowed(name).stat().st_size

    def read(self, name: str, start: int, end: int | None) -> bytes:
        with self._allowed(name).open("rb") as file:
            file.seek(start)
            return file.read(-1 if end is None else end - start)

    def write(self, name: str, content: bytes) -> None:
        path = self._allowed(name, videos_too=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def _allowed(self, name: str, videos_too: bool = True) -> Path:
        if (videos_too and name in self._videos) or Path(name).resolve().is_relative_to(self._cache.resolve()):
            return Path(name)
        raise PermissionError(f"{name} is neither a source nor in the cache")


class _DriverFiles(fsspec.AbstractFileSystem):
    protocol = PROTOCOL
    server: Any = None

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": self._ask("size", path)}

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **_: Any) -> bytes:
        return self._ask("read", path, start or 0, end)

    def pipe_file(self, path: str, value: bytes, **_: Any) -> None:
        self._ask("write", path, value)

    def _ask(self, method: str, path: str, *arguments: object) -> Any:
        name = unquote(self._strip_protocol(path), errors="surrogateescape")
        try:
            return ray.get(getattr(self.server, method).remote(name, *arguments))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
