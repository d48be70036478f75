"""onnxruntime, set up for a robot: one thread, no other file, and bounded memory."""

import os
from functools import cache
from threading import Timer

import numpy as np

from footfall.perception.onnx_runtime import FATAL_ONLY, on_one_thread, ort

MOST_MEMORY_BYTES = 2**31


def open_session(model: bytes) -> ort.InferenceSession:
    _share_bounded_arena()
    options = on_one_thread()
    for name, value in (
        ("session.load_model_format", "ONNX"),
        ("session.use_env_allocators", "1"),
        # Nothing lies in this folder. By default, weights may be read from any file under the current one.
        ("session.model_external_initializers_file_folder_path", os.devnull),
    ):
        options.add_session_config_entry(name, value)
    return ort.InferenceSession(
        model,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["ConstantFolding"],  # it would run the file's operations outside the arena
        enable_fallback=False,
        read_config_from_model=False,
    )


def run_within(seconds: float, session: ort.InferenceSession, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Raises TimeoutError if the graph has not ended by then."""
    options = ort.RunOptions()
    options.log_severity_level = FATAL_ONLY
    timer = Timer(seconds, setattr, (options, "terminate", True))
    timer.start()
    try:
        return session.run(None, inputs, options)
    except Exception as error:
        if options.terminate:
            raise TimeoutError(f"gave no answer in {seconds:g} s") from error
        raise
    finally:
        timer.cancel()


@cache
def _share_bounded_arena() -> None:
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({"max_mem": MOST_MEMORY_BYTES}))
