"""Depth Anything 3's real classes with random weights, against the library's own `api`."""

import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from depth_anything_3.cfg import load_config
from depth_anything_3.registry import MODEL_REGISTRY
from omegaconf import OmegaConf
from safetensors.torch import load_file, save_file

from footfall.errors import WeightsError
from footfall.perception import DepthEstimator, depth_anything
from footfall.perception.depth_anything import DepthAnything, build_apache, build_nested, processed_shape
from footfall.perception.runtime import Runtime
from footfall.pipeline.settings import Settings
from footfall.pipeline.steps.networks import Networks

NESTED = "da3nested-giant-large"
PACKAGED = dict(MODEL_REGISTRY)
LONG_SIDE_PX = 84
IMAGES = list(np.random.default_rng(0).integers(256, size=(4, 56, 84, 3), dtype=np.uint8) // np.uint8([1, 2, 8]))


@pytest.fixture(scope="module")
def api():
    """The library's own front door, less the modules that only export and that are not installed."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("export", "pose_align"):
            patch.setitem(sys.modules, f"depth_anything_3.utils.{name}", mock.Mock())
        from depth_anything_3.api import DepthAnything3

        yield DepthAnything3


@pytest.fixture(scope="module")
def small(api, tmp_path_factory):
    """Both routes with the smallest backbone, and their checkpoints as the library publishes them."""
    folder = tmp_path_factory.mktemp("da3")
    anyview, metric, nested = (load_config(PACKAGED[name]) for name in ("da3-small", "da3metric-large", NESTED))
    metric.net.update(name="vits", out_layers=[2, 5, 8, 11])
    metric.head.update(dim_in=384, features=32, out_channels=[16, 32, 64, 64])
    nested.anyview, nested.metric = anyview, metric
    with pytest.MonkeyPatch.context() as patch:
        for name, config in {"da3-base": anyview, "da3metric-large": metric, NESTED: nested}.items():
            OmegaConf.save(config, folder / f"{name}.yaml")
            patch.setitem(MODEL_REGISTRY, name, str(folder / f"{name}.yaml"))
        torch.manual_seed(0)
        model = api(NESTED)
        enliven(model.model.da3, model.model.da3_metric)
        model.save_pretrained(folder / NESTED)
        for name, network in {"da3-base": model.model.da3, "da3metric-large": model.model.da3_metric}.items():
            part = api(name)
            part.model = network
            part.save_pretrained(folder / name)
        yield SimpleNamespace(folder=folder, model=model)


@torch.no_grad()
def enliven(anyview, metric):
    """Give the cameras a possible lens and poses that differ, and make about a third of the picture sky."""
    anyview.cam_dec.fc_fov[0].weight *= 0.1
    anyview.cam_dec.fc_fov[0].bias[:] = torch.tensor([0.8, 1.1])
    anyview.cam_dec.fc_t.weight *= 20
    anyview.head.scratch.output_conv2[-1].weight *= 20
    sky, seen = metric.head.scratch.sky_output_conv2[-1], []
    with sky.register_forward_hook(lambda _, inputs, output: seen.append(output.clone())):
        metric(Runtime().pixels(IMAGES).float().cpu()[None])
    sky.weight /= seen[0].std()
    sky.bias[:] = (sky.bias - seen[0].quantile(0.67)) / seen[0].std() + 0.3


def exact_runtime():
    runtime = Runtime()
    runtime.dtype, runtime.batch = torch.float32, 3
    return runtime


@pytest.mark.parametrize("route", ["nested", "apache"])
def test_depth_poses_and_lens_are_those_of_the_library(small, route, monkeypatch):
    monkeypatch.setattr(depth_anything, "SCALE_STRIDE", 1)
    names = [NESTED] if route == "nested" else ["da3-base", "da3metric-large"]
    estimator = getattr(DepthAnything, f"load_{route}")(exact_runtime(), *(small.folder / name for name in names))
    views = estimator.reconstruct(IMAGES, LONG_SIDE_PX)

    pixels, *_ = small.model.input_processor(IMAGES, None, None, LONG_SIDE_PX, "upper_bound_resize", sequential=True)
    with torch.no_grad():
        theirs = small.model.model(pixels.reshape(1, 4, 3, 56, 84), ref_view_strategy="middle")
    sky = views.depth_m.isnan().cpu()
    assert 0.1 < sky.float().mean() < 0.6 and (theirs.depth_conf[0][sky] == 1).float().mean() > 0.999
    torch.testing.assert_close(views.depth_m.cpu()[~sky], theirs.depth[0][~sky], rtol=2e-3, atol=0)
    assert views.focal_px == pytest.approx(theirs.intrinsics[0, :, [0, 1], [0, 1]].mean().item(), rel=0.01)

    # Extrinsics take the world to the camera, so they must undo our poses.
    point = np.array([0.3, -0.2, 2.0])
    world = np.column_stack([views.centre + views.rotation @ point, np.ones(4)])
    assert np.abs(views.centre).max() > 0.05
    np.testing.assert_allclose(np.einsum("tij,tj->ti", theirs.extrinsics[0], world), [point] * 4, atol=2e-3)


def test_the_lens_is_given_in_the_callers_pixels_and_a_rerun_agrees(small):
    settings = Settings.of("paper").changed(**{"depth_weights": str(small.folder / NESTED)})
    estimator = Networks(settings, 1)(DepthEstimator)
    larger = [image.repeat(3, 0).repeat(3, 1) for image in IMAGES]
    views, large, again = (estimator.reconstruct(each, LONG_SIDE_PX) for each in (IMAGES, larger, larger))
    assert large.depth_m.shape == (4, 56, 84) and large.depth_m.dtype == torch.float32
    assert large.focal_px == pytest.approx(3 * views.focal_px, rel=0.02)
    assert np.array_equal(large.depth_m.cpu(), again.depth_m.cpu(), equal_nan=True)


@pytest.mark.parametrize("size", [(640, 360), (360, 640), (554, 416), (742, 310)])
def test_frames_get_the_size_that_the_library_would_give_them(small, size):
    image = np.zeros((*size[::-1], 3), np.uint8)
    pixels, *_ = small.model.input_processor([image], None, None, 504, "upper_bound_resize", sequential=True)
    assert processed_shape(size, 504) == pixels.shape[-2:]


def test_the_wrong_checkpoint_is_not_half_loaded(small, tmp_path):
    with pytest.raises(WeightsError, match="not this model"):
        DepthAnything.load_nested(Runtime(), small.folder / "da3-base")
    state = load_file(small.folder / "da3-base" / "model.safetensors")
    del state["model.cam_dec.fc_t.bias"]
    save_file(state, tmp_path / "model.safetensors")
    with pytest.raises(WeightsError, match=r"cam_dec\.fc_t\.bias"):
        DepthAnything.load_apache(Runtime(), tmp_path, small.folder / "da3metric-large")


@pytest.fixture
def shapes_only(monkeypatch):
    """The published sizes, with no memory behind them."""
    for name, path in PACKAGED.items():
        monkeypatch.setitem(MODEL_REGISTRY, name, path)
    linspace = torch.linspace
    monkeypatch.setattr(torch, "linspace", lambda *values: linspace(*values, device="cpu"))
    with torch.device("meta"):
        yield


def shapes(network, prefix):
    return {prefix + key: value.shape for key, value in network.state_dict().items()}


def test_the_full_size_networks_have_the_keys_of_the_published_ones(api, shapes_only):
    anyview, metric = build_nested()
    published = {key: shape for key, shape in shapes(api(NESTED), "").items() if ".gs_" not in key}
    assert shapes(anyview, "model.da3.") | shapes(metric, "model.da3_metric.") == published
    for network, name in zip(build_apache(), ("da3-base", "da3metric-large"), strict=True):
        assert shapes(network, "model.") == shapes(api(name), "")


@pytest.mark.parametrize(("gb", "whole"), [(24, False), (40, True), (80, True)])
def test_windows_shrink_with_the_gpu(shapes_only, monkeypatch, gb, whole):
    """DA3-Streaming reports a peak of 28.3 GB for 120 frames of 504 x 378."""
    estimator = DepthAnything(SimpleNamespace(device=torch.device("meta")), *build_nested())
    estimator._runtime.device = torch.device("cuda")
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=gb * 1e9))
    assert (estimator.frames_that_fit((640, 360), 504) >= 200) == whole
    assert (estimator.frames_that_fit((504, 378), 504) >= 120) == (gb > 28.3)
