"""Which extra brings which library, so that a command that lacks one can say what to install."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from footfall.errors import MissingExtraError

_POLICY = ("torch", "safetensors", "onnx", "onnxscript")
_NETWORKS = ("torch", "safetensors", "transformers", "torchvision", "onnx", "onnxruntime")
_INGEST = (*_NETWORKS, "av", "ray", "boxmot", "yt_dlp", "psutil")

# The modules that each extra of pyproject.toml adds, the smallest extra first.
EXTRAS = {
    "video": ("av",),
    "robot": ("av", "lap", "onnxruntime", "rosbags"),
    "export": ("minari", "h5py", "rerun"),
    "policy": _POLICY,
    "train": (*_POLICY, "av", "ray", "sklearn", "tensorboardX", "transformers"),
    "ingest": _INGEST,
    "paper": (*_INGEST, "ultralytics", "addict", "einops", "imageio", "omegaconf", "depth_anything_3"),
    "bench": (*_INGEST, "irsim", "playwright", "pycolmap", "shapely", "timm"),
}
INSTALL_TRACKER = "uv pip install --no-deps boxmot==25.0.0"


def require(*modules: str) -> None:
    """Fail now as an import would later, in a worker or after long work."""
    for module in modules:
        if find_spec(module) is None:
            raise ModuleNotFoundError(f"No module named {module!r}", name=module)


@contextmanager
def naming_extras(preferred: str = "") -> Iterator[None]:
    """Say what to install for a module that is missing. The job's own extra comes first, so that one is enough."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module == "boxmot":
            raise MissingExtraError(
                f"boxmot is not installed, and no extra can bring it: run `{INSTALL_TRACKER}`."
            ) from error
        extra = next((each for each in (preferred, *EXTRAS) if module in EXTRAS.get(each, ())), None)
        if extra is None:
            raise
        how = "make setup PROFILE=paper" if extra == "paper" else f"uv pip install '.[{extra}]'"
        advice = f"It comes with the extra `{extra}`: run `{how}` in Footfall's checkout."
        raise MissingExtraError(f"{module} is not installed. {advice}") from error
