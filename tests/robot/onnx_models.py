"""Small ONNX policies, written in ONNX's own text."""

import json

import onnx

from footfall.state.observation import OWN

SETTINGS = {"rays": 48, "ray_range_m": 6.0, "nearest_people": 8, "view_deg": 360.0, "mark_unseen": False}
LAYOUT = {name: [index, index + 1] for index, name in enumerate(OWN)}
LAYOUT |= {"ranges": [11, 59], "seen_ranges": [59, 59], "people": [59, 91], "people_mask": [91, 99]}
LIMITS = {"max_speed_mps": [0.4, 1.3], "max_turn_radps": [2, 2], "length_m": [0.7, 0.7], "width_m": [0.5, 0.5]}
HEADER = {
    "format_version": 1,
    "settings": {"observation": "compact", **SETTINGS},
    "layout": LAYOUT,
    "limits": LIMITS | {"delay_steps": [0, 2]},
    "batch": 4,
    "recipe": {},
}


def small_model(body="action = Tanh(goal)", **header):
    """`goal` is the first two entries of the observation. By default, v and omega are its tanh."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 20]>
        policy (float[batch, 99] observation) => (float[rows, columns] action) <int64[2] first = {{0, 1}}> {{
            goal = Gather<axis = 1>(observation, first)
            {body}
        }}""")
    model.metadata_props.add(key="footfall", value=json.dumps(HEADER | header))
    return model


def written(model, path):
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return path
