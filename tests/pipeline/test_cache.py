import numpy as np

from footfall.pipeline.cache import Cache
from footfall.pipeline.steps.walkability import Walkability


def test_an_entry_comes_back_whole_or_not_at_all(tmp_path):
    cache = Cache(str(tmp_path))
    masks = Walkability(np.arange(3), np.arange(24, dtype=np.uint8).reshape(3, 2, 4), measurements={"n": np.int64(3)})
    cache.put("masks", "key", masks)
    found, entry = cache.get("masks", "key", Walkability), tmp_path / "cache/masks/key"

    assert (found.score.dtype, found.score.tolist(), found.measurements) == (np.uint8, masks.score.tolist(), {"n": 3})
    whole = entry.read_bytes()
    for length in range(len(whole)):
        entry.write_bytes(whole[:length])
        assert cache.get("masks", "key", Walkability) is None
