import numpy as np
import pytest
import torch
from scipy.stats import mannwhitneyu
from torch.nn.functional import avg_pool2d
from transformers import Dinov2Model

from footfall.perception.dinov2 import LEVELS
from footfall.perception.encoding import ENCODINGS, Encoding, encoder_for
from footfall.perception.runtime import Runtime
from footfall.perception.weights import DINOV2
from footfall.worldmodel.data.transitions import Transitions
from footfall.worldmodel.evaluation.foresight import auroc, calibrated_tau
from footfall.worldmodel.evaluation.probes import Rollouts, probe
from footfall.worldmodel.moves import LIMITS, path_of, pursuit, step_between
from footfall.worldmodel.networks.matching import Matcher
from footfall.worldmodel.networks.model import Recipe, WorldModel
from footfall.worldmodel.settings import PAPER_TRAINING, Training
from footfall.worldmodel.training.losses import loss_terms, sigreg, total_loss

from .conftest import untrained

ONE = np.arange(1)


def wandering(seed, rollouts=6, frames=30):
    """Random features, and commands of which a third are blocked. Also gives the steps that were taken."""
    random = np.random.default_rng(seed)
    nominal = random.uniform(-1, 1, (rollouts, frames - 1, 3)) * LIMITS
    taken = nominal * np.where(random.random((rollouts, frames - 1, 1)) < 1 / 3, (0, 0, 1), 1)
    way = path_of(taken)
    poses = np.pad(np.stack([way.real, way.imag, taken[..., 2].cumsum(1)], -1), ((0, 0), (1, 0), (0, 0)))
    features = random.integers(-2, 3, (rollouts, frames, 16, 384), np.int8)
    branches = random.uniform(-1, 1, (rollouts, frames, 16, 2, 8, 3)) * LIMITS
    return Transitions.of(list(map(str, range(rollouts))), features, poses, nominal, branches), taken


def test_the_whole_encoder_gives_the_librarys_own_patch_tokens():
    image = np.random.default_rng(0).integers(256, size=(14, 14, 3), dtype=np.uint8).repeat(8, 0).repeat(8, 1)
    runtime = Runtime()
    library = runtime.load(Dinov2Model, DINOV2).requires_grad_(False)
    tokens = library(runtime.pixels([image]).float()).last_hidden_state[0]
    tokens = ((tokens - library.layernorm.bias) / library.layernorm.weight).cpu()
    patches = avg_pool2d(tokens[1:].T.reshape(384, 8, 8), 2).flatten(1).T
    encoder = encoder_for(Encoding(112, 12, 4))
    for ours, expected in ((encoder.encode([image]) / LEVELS, patches), (encoder.class_tokens([image]), tokens[0])):
        assert (ours[0] - expected.numpy()).std() < 0.08 * expected.std()  # bfloat16


def test_the_matcher_finds_each_patch_where_the_picture_has_slid_to():
    torch.manual_seed(0)
    matcher, first = Matcher(8, 1, 4), torch.randn(8, 8, 384)
    planes = []
    matcher.read.register_forward_pre_hook(lambda _, inputs: planes.extend(inputs))
    matcher(torch.stack([first, first.roll((1, -3), (0, 1))]).view(1, 2, 64, 384), torch.zeros(1, 2, 64, 1))
    down, right = np.unravel_index(planes[0][0, :45, :7, 3:].argmax(0).numpy(), (5, 9))
    assert (down - 2 == 1).all() and (right - 4 == -3).all()


def test_realised_steps_undo_their_integration_and_survive_a_file():
    shard, taken = wandering(0)
    read = Transitions.decode(shard.encode())
    np.testing.assert_array_equal(read.features, shard.features)
    np.testing.assert_array_equal(read.branches, shard.branches)
    windows = read.windows(read.starts(30), 30, ONE)
    np.testing.assert_allclose(windows.realised * LIMITS, taken, atol=1e-6)
    assert np.isfinite(read.windows(read.starts(4), 4, ONE).nominal).all() and len(read.starts(4)) == 6 * 27
    assert step_between(np.array([0, 0, 3.0]), np.array([0, 0, -3.0]))[2] == pytest.approx(2 * np.pi - 6)


def test_pursuit_arrives_from_any_bearing_within_the_limits():
    targets = np.random.default_rng(0).uniform(-2, 2, (200, 2)) @ [1, 1j]
    chunks = pursuit(targets, 16)
    assert (abs(chunks) <= LIMITS).all() and (abs(path_of(chunks)[:, -1] - targets) < 0.05).all()


def test_the_transformer_cannot_see_the_future():
    model = untrained(heads=2)
    latents, commands = torch.randn(4, 3, 16, 16), torch.randn(4, 5, 3)
    predicted = model.predictor(latents, commands[:, :3])
    last = torch.tensor([0.0, 0.0, 1.0])
    changed = model.predictor(latents + last[:, None, None] * torch.randn(16), commands[:, :3] + last[:, None])
    torch.testing.assert_close(changed[:, :2], predicted[:, :2])
    assert not torch.allclose(changed[:, 2], predicted[:, 2])


@pytest.mark.parametrize("heads", [0, 2])
def test_a_predictor_rolls_on_its_own_outputs(heads):
    model = untrained(heads)
    frames = latents = torch.randn(4, 3, 16, 16)
    commands = torch.randn(4, 5, 3)
    for step in range(3):
        frames = torch.cat([frames, model.predictor(frames[:, -3:], commands[:, step : step + 3])[:, -1:]], 1)
    torch.testing.assert_close(model.predictor.roll(latents, commands), frames[:, 2:], atol=1e-4, rtol=1e-4)


def test_sigreg_has_its_known_mean_for_a_normal_and_punishes_collapse():
    torch.manual_seed(0)
    normal = torch.randn(32, 64, 24)
    assert sigreg(normal, 32).item() == pytest.approx(np.sqrt(2 * np.pi) - np.sqrt(2 * np.pi / 3), rel=0.15)
    assert sigreg(0.1 * normal, 32) > 15 < sigreg(normal + 2, 32)


def test_the_papers_shapes_give_every_weight_a_gradient():
    with torch.device("meta"):
        paper = Training().changed(**PAPER_TRAINING)
        model = WorldModel(Recipe(ENCODINGS["paper"], paper.shape, paper.learning, paper.safety))
        assert model.projector(torch.empty(2, 16, 384))[1].shape == (2, 16, 384)
        terms = loss_terms(
            model, torch.empty(2, 16, 16, 384), *torch.empty(2, 2, 15, 3), torch.empty(2, 16, 0, 2, 8, 3)
        )
    total_loss(terms, model.recipe.learning, 0.0).backward()
    assert all(weight.grad is not None for weight in model.parameters())


def test_each_branch_is_imagined_from_its_own_frames_past_and_real_video_has_none(model):
    shard = wandering(2, rollouts=2)[0]
    features, nominal, realised, branches = map(torch.from_numpy, shard.windows(np.array([0, 33]), 11, np.arange(2)))
    branches[1], latents, errors = torch.nan, model.projector(features)[1], []
    for frame, branch in np.ndindex(9, 2):
        tried, taken = branches[0, frame + 2, branch]
        commands = torch.cat([nominal[0, frame : frame + 2], tried])
        rolled = model.predictor.roll(latents[:1, frame : frame + 3], commands[None])
        errors.append((model.inverse.imagined(rolled) - taken).square().mean())
    term = loss_terms(model, features, nominal, realised, branches)["branches"]
    assert term.item() == pytest.approx(np.mean(errors) / 2, rel=1e-4)


def test_the_locator_is_taught_where_each_frame_lies_from_another(model, monkeypatch):
    shard = wandering(3, rollouts=1)[0]

    def truth(poses):
        places = torch.tensor(step_between(poses[:, :-1].numpy(), poses[:, 1:].numpy())[..., :2])
        return places, torch.ones_like(places[..., :1])

    monkeypatch.setattr(model.locator, "forward", truth)
    realised = torch.from_numpy(shard.windows(ONE, 30, ONE).realised)
    assert model.locator.loss(torch.from_numpy(shard.pose)[None], realised) < 1e-9


def test_the_probes_score_tokens_that_hold_the_pose_above_noise():
    random = np.random.default_rng(0)
    poses = random.normal(size=(2, 60, 12, 3)).cumsum(2) * (0.3, 0.3, 0.01)
    poses[:, :, -1] = poses[:, :, 4]
    train, test = (Rollouts(each, each, None) for each in poses)
    exact, noise = (probe(encode, train, test) for encode in (np.asarray, lambda rows: random.normal(size=rows.shape)))
    assert min(exact["r2_forward"], exact["r2_left"]) > 0.95 and exact["first_m"] == exact["excess_m"] == 0
    assert abs(noise["r2_forward"]) < 0.05 and noise["excess_m"] > 0.3


def test_the_calibrated_tau_misses_the_stated_share_of_unsafe_chunks(model):
    shard = wandering(1, rollouts=20)[0]
    features, nominal, realised, _ = map(torch.from_numpy, shard.windows(shard.starts(11), 11, ONE))
    weights = 0.7 ** np.arange(8)
    unsafe = np.average((nominal - realised)[:, 2:].norm(dim=-1), 1, weights) >= 0.2
    cost = model.foresee(model.projector(features[:, :3])[1], nominal[:, :2], nominal[:, 2:])[1].numpy()
    assert (cost[unsafe] < calibrated_tau(model, [shard])).mean() == pytest.approx(0.1, abs=0.01)


def test_auroc_is_mann_and_whitneys_statistic_with_ties():
    random = np.random.default_rng(0)
    positive = random.random(300) < 0.2
    score = random.integers(5, size=300) + positive
    pairs = positive.sum() * (~positive).sum()
    assert auroc(score, positive) == pytest.approx(mannwhitneyu(score[positive], score[~positive]).statistic / pairs)
    assert auroc(score, np.zeros(300, bool)) is None
