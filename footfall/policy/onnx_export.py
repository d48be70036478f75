"""A trained policy as one ONNX model, which says what it observes and under which limits it was trained."""

import logging
import warnings

import msgspec
import torch
from onnxscript import optimizer
from torch import Tensor, nn

from footfall.policy.networks import Network
from footfall.policy.trained import TrainedPolicy
from footfall.robot.onnx_header import ACTION, FORMAT_VERSION, KEY, VECTOR, Header, Observed

OPSET = 20


class _Actor(nn.Module):
    """float32 outside and float64 inside, as the policy is, so that both give the same actions."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        parts = {name: part.double() if part.is_floating_point() else part for name, part in inputs.items()}
        return self.network.act(parts.get(VECTOR, parts)).float()


def onnx_model(policy: TrainedPolicy) -> bytes:
    settings = Observed(**policy.settings)
    header = Header(FORMAT_VERSION, settings, settings.layout(), policy.limits, policy.batch, policy.recipe.record())
    example = {name: torch.tensor(part) for name, part in settings.example(rows=2).items()}
    # The exporter remarks on operations that these networks do not use, and on its own insides.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Actor(policy.network).eval(),
            kwargs={"inputs": example},
            input_names=list(example),
            output_names=[ACTION],
            dynamic_shapes={"inputs": {name: {0: "batch"} for name in example}},
            opset_version=OPSET,
            optimize=False,  # it takes RMSNorm's epsilon for 0 and drops it, so that free ground gives NaN
            verbose=False,
        )
    assert program is not None
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of the machine that exported
    program.model.metadata_props[KEY] = msgspec.json.encode(header).decode()
    return program.model_proto.SerializeToString()
