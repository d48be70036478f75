"""onnxruntime, set up for a robot: one thread, no reports, no other file, and bounded memory."""

import os
from functools import cache
from threading import Timer

import numpy as np

# Its Linux wheels report to their maker unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort

MOST_MEMORY_BYTES = 2**31
FATAL_ONLY = 4  # every error is raised as well as logged


def open_session(model: bytes) -> ort.InferenceSession:
    _share_bounded_arena()
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = FATAL_ONLY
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
    ort.disable_telemetry_events()  # for a program that loaded onnxruntime first
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({"max_mem": MOST_MEMORY_BYTES}))
