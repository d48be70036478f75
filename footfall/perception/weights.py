"""Which weights each back end uses, and fetching them."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from footfall.errors import WeightsError

SAFETENSORS = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    """One revision of a model on the Hugging Face Hub."""

    repository: str
    revision: str
    licence: str

    @property
    def identity(self) -> Weights:
        return self

    def fetch(self) -> Path:
        """The folder that holds the weights. A pinned revision that is already cached needs no connection."""
        from huggingface_hub import hf_hub_download

        try:
            files = [
                hf_hub_download(self.repository, name, revision=self.revision) for name in ("config.json", SAFETENSORS)
            ]
        except Exception as error:  # a transfer that breaks raises the errors of httpx or Xet, which are no OSError
            raise WeightsError(
                f"The weights of {self.repository} are not cached and could not be downloaded from "
                f"https://huggingface.co/{self.repository}. On a connected machine, run "
                f"`hf download {self.repository} --revision {self.revision}` and copy its cache here. ({error})"
            ) from error
        return Path(files[0]).parent

    def or_file(self, flag: str, location: str | None) -> Weights | WeightsFile:
        """These, unless the user has named a file to take their place."""
        origin = f"{SAFETENSORS} from https://huggingface.co/{self.repository}"
        return WeightsFile(self.repository, self.licence, origin, flag, location) if location else self


@dataclass(frozen=True)
class Fingerprint:
    """A file of weights, wherever it lies. The licence is that of the published model."""

    model: str
    sha256: str
    licence: str


@dataclass(frozen=True)
class WeightsFile:
    """Weights that the user names by a path, or by any URI that fsspec opens."""

    model: str
    licence: str
    origin: str  # what to download, and where
    flag: str
    location: str | None = None

    def at(self, location: str | None) -> WeightsFile:
        return replace(self, location=location)

    @property
    def identity(self) -> Fingerprint:
        path = self.fetch()
        status = path.stat()
        return Fingerprint(self.model, _sha256(path, status.st_size, status.st_mtime_ns), self.licence)

    def fetch(self) -> Path:
        """The file on this machine."""
        advice = f"Download {self.origin}, and name it with {self.flag}."
        if not self.location:
            raise WeightsError(f"{self.model} has no weights. {advice}")
        try:
            path = _copy_here(self.location) if "://" in self.location else Path(self.location).expanduser().absolute()
            path = safetensors_in(path)
            path.open("rb").close()
        except (OSError, ValueError, ImportError) as error:
            raise WeightsError(f"The weights of {self.model} cannot be read ({error}). {advice}") from error
        return path


def safetensors_in(path: Path) -> Path:
    """A file stands for itself, and a folder for the file that the Hub puts there."""
    return path / SAFETENSORS if path.is_dir() else path


@cache
def _copy_here(uri: str) -> Path:
    import fsspec

    return Path(fsspec.open_local(f"simplecache::{uri}", simplecache={"same_names": True}))


@cache
def _sha256(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


DETR = Weights("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", "Apache-2.0")
SAM2 = Weights("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5", "Apache-2.0")
DINOV2 = Weights("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "Apache-2.0")

# These three revisions are the ones that other public projects load. They have not been checked against the Hub.
DA3_NESTED = Weights(
    "depth-anything/DA3NESTED-GIANT-LARGE-1.1", "b2359bdf726fb44ef62acca04d629dcf158053e7", "CC-BY-NC-4.0"
)
DA3_BASE = Weights("depth-anything/DA3-BASE", "f4a6c9b3c95e41c82048423d3493a81ec3fa810e", "Apache-2.0")
DA3_METRIC = Weights("depth-anything/DA3METRIC-LARGE", "4010e39f3634a45bc60553321fb49fb760bd594e", "Apache-2.0")

_YOLO_RELEASES = "https://github.com/ultralytics/assets/releases"
YOLO_MASKS = WeightsFile("YOLO11-seg", "AGPL-3.0", f"yolo11m-seg.pt from {_YOLO_RELEASES}", "--mask-weights")
YOLO_POSE = WeightsFile("YOLO11-pose", "AGPL-3.0", f"yolo11m-pose.pt from {_YOLO_RELEASES}", "--pose-weights")
SAM_TP = WeightsFile(
    "SAM-TP",
    "none stated; fine-tuned from SAM 2.1, which is Apache-2.0",
    "checkpoint_2.pt by the link in https://github.com/jiaming-ai/GENIE-SAMTP",
    "--sam-tp-weights",
)
