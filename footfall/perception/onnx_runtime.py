"""onnxruntime, with its reports turned off. Import it from here."""

import os

# Its Linux wheels report to their maker unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime as ort

ort.disable_telemetry_events()  # for a program that loaded onnxruntime first

FATAL_ONLY = 4  # every error is raised as well as logged


def on_one_thread() -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = FATAL_ONLY
    return options
