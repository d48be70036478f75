"""Addresses on the Hugging Face Hub, where each release is one commit with a tag."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import HfApi
from huggingface_hub.errors import RevisionNotFoundError

from footfall.errors import DatasetError

PREFIX = "hf://datasets/"


def tag_of(number: int) -> str:
    return f"v{number}"


def pinned(location: str, number: int | None) -> str:
    """The address of one commit, so that a reader is not disturbed by the next release."""
    parts = location.removeprefix(PREFIX).strip("/").split("/")
    repository = "/".join(parts[:2])
    if "@" in repository:
        return location
    with blaming_hub(location):
        try:
            commit = HfApi().dataset_info(repository, revision=None if number is None else tag_of(number)).sha
        except RevisionNotFoundError as error:
            raise DatasetError(f"{location}: has no release {number}") from error
    return "/".join([f"{PREFIX}{repository}@{commit}", *parts[2:]])


@contextmanager
def blaming_hub(location: str) -> Iterator[None]:
    try:
        yield
    except DatasetError:
        raise
    except Exception as error:  # the errors of the client and of its transports share no narrower base
        raise DatasetError(f"{location}: {' '.join(str(error).split())}") from error
