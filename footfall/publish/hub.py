"""Releases on the Hugging Face Hub. Large files go up first, and one commit then makes them a release."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.hf_api import RepoFile

from footfall.errors import DatasetError, RefusedError
from footfall.schemas import Manifest
from footfall.schemas.manifest import MANIFEST, SHARDS, Checksum
from footfall.storage.dataset import Dataset, open_dataset
from footfall.storage.hub import PREFIX, blaming_hub, tag_of

MOST_FILES = 25_000  # the Hub's limit for one commit


class Hub:
    archives = False

    def __init__(self, repository: str, public: bool) -> None:
        self._api, self._repository = HfApi(), repository
        self._api.create_repo(repository, repo_type="dataset", private=not public, exist_ok=True)
        info = self._api.dataset_info(repository)
        self._head = info.sha
        self.notice = f"The repository is {'private' if info.private else 'public'}."
        tree = self._api.list_repo_tree(repository, repo_type="dataset", revision=self._head, recursive=True)
        self._sizes = {file.path: file.size for file in tree if isinstance(file, RepoFile)}
        self._waiting: list[CommitOperationAdd] = []
        self.sent: list[int] = []

        self.latest: Dataset | None = None
        if foreign := sorted(self._sizes.keys() - {".gitattributes"}):
            self.latest = open_dataset(f"{PREFIX}{repository}@{self._head}") if MANIFEST in foreign else None
            if self.latest is None or (release := self.latest.manifest.release) is None or release.archived:
                raise RefusedError(f"{PREFIX}{repository}: holds {foreign[0]}, and no release; choose a new repository")
            self._tag(release.number, self._head)  # its publisher may have been interrupted before this

    def holds(self, name: str, checksum: Checksum) -> bool:
        return self._sizes.get(name) == checksum.size

    def send(self, files: Mapping[str, bytes]) -> None:
        """The Hub knows large files by their hashes, and takes none twice."""
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        self._api.preupload_lfs_files(self._repository, additions, repo_type="dataset")
        self._waiting += additions
        self.sent += map(len, files.values())

    def commit(self, number: int, front: Mapping[str, bytes], manifest: Manifest) -> None:
        """Fails if somebody else has committed meanwhile."""
        is_new = self.latest is None or self.latest.manifest != manifest
        self.send({name: content for name, content in front.items() if is_new or name not in self._sizes})
        live = {name for shard_id, record in manifest.shards.items() for name in record.paths(shard_id)}
        dead = [CommitOperationDelete(name) for name in self._sizes.keys() - live if name.startswith(f"{SHARDS}/")]
        operations: list[CommitOperation] = [*self._waiting, *dead]
        if not operations:
            return
        if len(operations) > MOST_FILES:
            raise DatasetError(f"{PREFIX}{self._repository}: one release may change at most {MOST_FILES:,} files")
        commit = self._api.create_commit(
            self._repository,
            operations,
            repo_type="dataset",
            commit_message=f"Release {number}",
            parent_commit=self._head,
        )
        self._tag(number, commit.oid)

    def _tag(self, number: int, commit: str | None) -> None:
        self._api.create_tag(self._repository, tag=tag_of(number), revision=commit, repo_type="dataset", exist_ok=True)


@contextmanager
def open_hub(location: str, public: bool) -> Iterator[Hub]:
    if not (match := re.fullmatch(rf"{PREFIX}([\w.-]+/[\w.-]+)/?", location)):
        raise RefusedError(f"{location}: a destination on the Hub is written {PREFIX}OWNER/NAME")
    with blaming_hub(location):
        yield Hub(match[1], public)
