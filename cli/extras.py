"""Which extra brings which library, so that a command that lacks one can say what to install."""

from importlib.util import find_spec

_POLICY = ("torch", "safetensors", "onnx", "onnxscript")
_NETWORKS = ("torch", "safetensors", "transformers", "torchvision", "timm", "onnx", "onnxruntime")
_INGEST = (*_NETWORKS, "av", "ray", "boxmot", "yt_dlp", "psutil")

# The modules that each extra of pyproject.toml adds, the smallest extra first.
EXTRAS = {
    "video": ("av",),
    "robot": ("av", "onnxruntime", "rosbags"),
    "export": ("minari", "h5py", "rerun"),
    "policy": _POLICY,
    "train": (*_POLICY, "av", "ray", "sklearn", "tensorboardX", "transformers"),
    "ingest": _INGEST,
    "paper": (*_INGEST, "ultralytics", "addict", "einops", "imageio", "omegaconf", "depth_anything_3"),
    "bench": (*_INGEST, "irsim", "pycolmap", "shapely"),
}
INSTALL_TRACKER = "uv pip install --no-deps boxmot==25.0.0"
OF_COMMAND = {"ingest": "ingest", "doctor": "ingest", "train": "train", "wm": "train", "bench": "bench"}


def require(*modules: str) -> None:
    """Fail now as an import would later, in a worker or after long work."""
    for module in modules:
        if find_spec(module) is None:
            raise ModuleNotFoundError(f"No module named {module!r}", name=module)


def advice(error: ModuleNotFoundError, command: str) -> str | None:
    """None if no extra has the module. The command's own extra comes first, so that one install is enough."""
    module = (error.name or "").partition(".")[0]
    extra = next((each for each in (OF_COMMAND.get(command, ""), *EXTRAS) if module in EXTRAS.get(each, ())), None)
    if extra is None:
        return None
    if module == "boxmot":
        return f"boxmot is not installed, and no extra can bring it: run `{INSTALL_TRACKER}`."
    how = "make setup PROFILE=paper" if extra == "paper" else f"uv pip install '.[{extra}]'"
    return f"{module} is not installed. It comes with the extra `{extra}`: run `{how}` in Footfall's checkout."
