import numpy as np
import pytest
import torch
from scipy.stats import mannwhitneyu
from torch.nn.functional import avg_pool2d
from transformers import Dinov2Model

from footfall.perception.runtime import Runtime
from footfall.perception.weights import DINOV2
from footfall.worldmodel.encoder import encoder_for
from footfall.worldmodel.foresight import auroc, calibrated_tau
from footfall.worldmodel.losses import loss_terms, sigreg, total_loss
from footfall.worldmodel.model import Recipe, WorldModel
from footfall.worldmodel.moves import LIMITS, path_of, pursuit, step_between
from footfall.worldmodel.settings import PAPER, Encoding, Learning, Safety, Shape
from footfall.worldmodel.transitions import Transitions


def wandering(seed, rollouts=6, frames=30):
    """Random features, and commands of which a third are blocked. Also gives the steps that were taken."""
    random = np.random.default_rng(seed)
    nominal = random.uniform(-1, 1, (rollouts, frames - 1, 3)) * LIMITS
    taken = nominal * np.where(random.random((rollouts, frames - 1, 1)) < 1 / 3, (0, 0, 1), 1)
    way = path_of(taken)
    poses = np.pad(np.stack([way.real, way.imag, taken[..., 2].cumsum(1)], -1), ((0, 0), (1, 0), (0, 0)))
    features = random.normal(size=(rollouts, frames, 16, 384)).astype(np.float16)
    return Transitions.of(list(map(str, range(rollouts))), features, poses, nominal), taken


def test_the_whole_encoder_gives_the_librarys_own_patch_tokens():
    image = np.random.default_rng(0).integers(256, size=(14, 14, 3), dtype=np.uint8).repeat(8, 0).repeat(8, 1)
    runtime = Runtime()
    tokens = runtime.load(Dinov2Model, DINOV2)(runtime.pixels([image]).float()).last_hidden_state[0, 1:]
    expected = avg_pool2d(tokens.T.reshape(384, 8, 8), 2).flatten(1).T.detach().cpu().numpy()
    error = encoder_for(Encoding(112, 12)).encode([image])[0] - expected
    assert error.std() < 0.06 * expected.std()  # bfloat16


def test_realised_steps_undo_their_integration_and_survive_a_file():
    shard, taken = wandering(0)
    read = Transitions.decode(shard.encode())
    np.testing.assert_array_equal(read.features, shard.features)
    windows = read.windows(read.starts(30), 30)
    np.testing.assert_allclose(windows.realised * LIMITS, taken, atol=1e-6)
    assert np.isfinite(read.windows(read.starts(4), 4).nominal).all() and len(read.starts(4)) == 6 * 27
    assert step_between(np.array([0, 0, 3.0]), np.array([0, 0, -3.0]))[2] == pytest.approx(2 * np.pi - 6)


def test_pursuit_arrives_from_any_bearing_within_the_limits():
    targets = np.random.default_rng(0).uniform(-2, 2, (200, 2)) @ [1, 1j]
    chunks = pursuit(targets, 16)
    assert (abs(chunks) <= LIMITS).all() and (abs(path_of(chunks)[:, -1] - targets) < 0.05).all()


def test_the_predictor_cannot_see_the_future_and_rolls_on_its_own_outputs(model):
    latents, commands = torch.randn(4, 3, 16, 16), torch.randn(4, 5, 3)
    predicted = model.predictor(latents, commands[:, :3])
    last = torch.tensor([0.0, 0.0, 1.0])
    changed = model.predictor(latents + last[:, None, None] * torch.randn(16), commands[:, :3] + last[:, None])
    torch.testing.assert_close(changed[:, :2], predicted[:, :2])
    assert not torch.allclose(changed[:, 2], predicted[:, 2])
    frames = latents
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
        model = WorldModel(Recipe(*(group(**PAPER[group]) for group in (Encoding, Shape, Learning, Safety))))
        assert model.projector(torch.empty(2, 16, 384)).shape == (2, 16, 384)
        terms = loss_terms(model, torch.empty(2, 16, 16, 384), *torch.empty(2, 2, 15, 3))
    total_loss(terms, model.recipe.learning, 0.0).backward()
    assert all(weight.grad is not None for weight in model.parameters())


def test_the_calibrated_tau_misses_the_stated_share_of_unsafe_chunks(model):
    shard = wandering(1, rollouts=20)[0]
    features, nominal, realised = map(torch.from_numpy, shard.windows(shard.starts(11), 11))
    weights = 0.7 ** np.arange(8)
    unsafe = np.average((nominal - realised)[:, 2:].norm(dim=-1), 1, weights) >= 0.2
    cost = model.foresee(model.projector(features[:, :3]), nominal[:, :2], nominal[:, 2:])[1].numpy()
    assert (cost[unsafe] < calibrated_tau(model, [shard])).mean() == pytest.approx(0.1, abs=0.01)


def test_auroc_is_mann_and_whitneys_statistic_with_ties():
    random = np.random.default_rng(0)
    positive = random.random(300) < 0.2
    score = random.integers(5, size=300) + positive
    pairs = positive.sum() * (~positive).sum()
    assert auroc(score, positive) == pytest.approx(mannwhitneyu(score[positive], score[~positive]).statistic / pairs)
    assert auroc(score, np.zeros(300, bool)) is None
