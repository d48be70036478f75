"""The optional stage: each frame's image features, from which the world model learns real motion."""

import numpy as np

from footfall.errors import SourceError
from footfall.perception.encoding import Encoding, encoder_for
from footfall.perception.weights import DINOV2
from footfall.pipeline.cache import Cache, key_of
from footfall.pipeline.clips import ticks_of
from footfall.pipeline.ledger import recorded_videos
from footfall.pipeline.settings import Decoding
from footfall.pipeline.sources.videos import CHANGED, check_unchanged
from footfall.pipeline.video.frames import Frames
from footfall.pipeline.video.sampling import Sampler
from footfall.schemas import Clip
from footfall.storage.dataset import Dataset

FOLDER = "features"


def store_features(cache: Cache, clip: Clip, frames: Frames, encoding: Encoding) -> None:
    cache.put(FOLDER, _key(clip, encoding), encoder_for(encoding).encode(frames.rgb))


def features_of(dataset: Dataset, clip: Clip, encoding: Encoding) -> np.ndarray:
    """(T, patches, 384): as ingest stored them, or else from the video, which must then be where it was."""
    if (stored := Cache(dataset.path).get(FOLDER, _key(clip, encoding), np.ndarray)) is not None:
        return stored
    if (video := recorded_videos(dataset.manifest).get(clip.source_id)) is None:
        raise SourceError(clip.source, CHANGED)
    check_unchanged(video)
    frames = Sampler(video).frames(ticks_of(clip), Decoding().frame_pixels)
    return encoder_for(encoding).encode(frames.straightened(float(clip.measurements.get("stretch") or 0)).rgb)


def _key(clip: Clip, encoding: Encoding) -> str:
    return key_of(clip.source_id, ticks_of(clip).start, ticks_of(clip).stop, encoding, DINOV2.identity)
