import os

import pytest

from footfall.pipeline.cache import Cache
from footfall.pipeline.sources.videos import locate, open_file
from footfall.workers.driver_files import mount, serve_files, through_driver
from footfall.workers.launch import running_ray


def test_a_worker_gets_the_bytes_that_it_asks_for_and_no_other_files(tmp_path):
    video, secret, dataset = tmp_path / "a [1] :: b%20.mp4", tmp_path / "secret", tmp_path / "dataset"
    video.write_bytes(content := os.urandom(20 << 20))
    secret.write_text("key")
    with running_ray(None):
        mount(serve_files([str(video)], str(dataset)))

        with open_file(through_driver(str(video))) as file:
            file.seek(11 << 20)
            assert file.read(100) == content[11 << 20 :][:100]
            assert file.cache.total_requested_bytes < 3 << 20

        cache = Cache(through_driver(str(dataset)))
        assert cache.get("folder", "key", list[int]) is None
        cache.put("folder", "key", [1, 2])
        assert Cache(str(dataset)).get("folder", "key", list[int]) == [1, 2]

        for forbidden in (secret, dataset / "cache/../../secret"):
            files, path = locate(through_driver(str(forbidden)))
            with pytest.raises(PermissionError):
                files.cat_file(path)
        files, path = locate(through_driver(str(video)))
        with pytest.raises(PermissionError):
            files.pipe_file(path, b"")
