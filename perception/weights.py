"""Which weights each back end uses, and fetching them."""

from dataclasses import dataclass
from pathlib import Path


class WeightsError(Exception):
    """A model's weights cannot be had."""


@dataclass(frozen=True)
class Weights:
    """One revision of a model on the Hugging Face Hub."""

    repository: str
    revision: str
    licence: str

    def fetch(self) -> Path:
        """The folder that holds the weights. A pinned revision that is already cached needs no connection."""
        from huggingface_hub import hf_hub_download

        try:
            files = [
                hf_hub_download(self.repository, name, revision=self.revision)
                for name in ("config.json", "model.safetensors")
            ]
        except OSError as error:
            raise WeightsError(
                f"The weights of {self.repository} are not cached and could not be downloaded from "
                f"https://huggingface.co/{self.repository}. On a connected machine, run "
                f"`hf download {self.repository} --revision {self.revision}` and copy its cache here. ({error})"
            ) from error
        return Path(files[0]).parent


DETR = Weights("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", "Apache-2.0")
SAM2 = Weights("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5", "Apache-2.0")
