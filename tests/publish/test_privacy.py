"""Nothing personal or secret leaves, and a user's text stays text."""

import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from markdown_it import MarkdownIt

from footfall.publish.privacy import public_place, public_text
from footfall.schemas import Clip, DatasetWriter, open_dataset, verify

from ..schemas.samples import contents, make_episode, reseal
from .made import write_walks

SIGNED = "https://anna:hush@videos.example.org/watch?v=abc&X-Amz-Signature=hush&t=hush#hush"


@pytest.mark.parametrize(
    ("location", "public"),
    [
        ("/home/anna smith/My walks/rome [4K].mp4", "rome [4K].mp4"),
        ("C:\\Users\\anna\\rome.mp4", "rome.mp4"),
        ("../anna/what?.mp4", "what?.mp4"),
        ("s3://key:hush@annas-bucket/walks/rome.mp4?versionId=hush", "rome.mp4"),
        ("simplecache::sftp://anna@lab/rome.mp4", "rome.mp4"),
        ("http://192.168.1.7:8000/anna/rome.mp4", "rome.mp4"),
        ("http://nas.local/anna/rome.mp4", "rome.mp4"),
        ("http://[::1/anna/rome.mp4", "rome.mp4"),
        (SIGNED, "https://videos.example.org/watch?v=abc"),
    ],
)
def test_a_place_keeps_only_what_credits_the_source(location, public):
    assert public_place(location) == public


@pytest.mark.parametrize(
    "text", ["Rome 4K/60fps / night walk", "CC BY 4.0", "facebook/detr-resnet-50", "<b>Rome</b>", "東京 @ 5 km/h"]
)
def test_ordinary_text_is_left_alone(text):
    assert public_text(text) == text


def test_long_text_takes_no_long_time():
    start = time.process_time()
    for unit in ("a", "a.", " /a", "token", "a@", "a:"):
        public_text(unit * 20_000)
    assert time.process_time() - start < 2


def test_no_secret_is_left_in_any_file(walks, tmp_path, run):
    measurements = {
        "last_error": "hush went wrong",
        "note": f"cannot read '/home/anna smith/a b.mp4' from {SIGNED}\nmail anna@example.org\nCookie: sid=hush",
        "remark": "logged in with hf_hushhushhushhushhush, see s3://anna/log.txt",
        "speed": 1.2,
    }
    with DatasetWriter(walks) as writer:
        writer.add(Clip("web", SIGNED, "id-web", measurements=measurements), make_episode("web"))
        writer.describe(
            settings={"mask_weights": "anna/yolo.pt", "cookies": "hush", "s3": {"secret_key": "hush"}, "rate": 5},
            models={"people": [{"model": "yolo", "licence": "AGPL-3.0", "from": "~/anna/yolo.pt"}]},
            sources={
                "id-web": {"location": "/home/anna/.cache/1f.mp4", "facts": {"url": SIGNED, "downloads": ["hush"]}}
            },
        )
    (walks / "cache").mkdir()
    (walks / "cache" / "frame.jpg").write_text("hush")
    table = pq.read_table(walks / "clips.parquet")
    marked = pa.schema([each.with_metadata({"by": "anna"}) for each in table.schema], {"by": "anna"})
    pq.write_table(table.cast(marked), walks / "clips.parquet")
    shard = next(walks.glob("shards/*/walker.parquet"))
    file = pq.ParquetFile(pa.BufferReader(shard.read_bytes()))
    with pq.ParquetWriter(shard, file.schema_arrow.with_metadata({"by": "anna"})) as rewriter:
        for group in range(file.num_row_groups):
            rewriter.write_table(file.read_row_group(group))
    (shard.parent / "maps.zarr" / "latents").write_text("hush")
    reseal(walks)

    run("publish", walks, out := tmp_path / "out")
    for name, content in contents(out).items():
        if name.endswith(".parquet"):
            table = pq.read_table(out / name)
            content += repr([table.to_pylist(), [each.metadata for each in (table.schema, *table.schema)]]).encode()
        assert not any(word in content for word in (b"anna", b"hush", b"smith", str(tmp_path).encode())), name
    release = open_dataset(out)
    assert verify(out) == [] and release.clips["rome-0"].source == "rome.mp4"
    assert release.clips["web"].measurements["speed"] == 1.2
    assert release.manifest.settings == {"mask_weights": "yolo.pt", "s3": {}, "rate": 5}


def test_a_private_clip_id_is_refused(tmp_path, run):
    with DatasetWriter(tmp_path / "walks") as writer:
        writer.add(Clip("/home/anna/1"), make_episode("/home/anna/1"))
    assert "'/home/anna/1' looks private" in run("publish", tmp_path / "walks", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_the_card_credits_sources_and_models_and_shows_markup_as_text(tmp_path, run):
    markup = "<img src=x onerror=alert(1)> | [a](b) `c` *d* _e_ &amp;"
    walks = write_walks(write_walks(tmp_path / "walks", "rome", licence="CC BY 4.0", city=markup), "oslo")
    with DatasetWriter(walks) as writer:
        writer.describe(
            settings={"clip_seconds": 20},
            models={"geometry": [{"repository": "lab/depth", "revision": "b2", "licence": "CC-BY-NC-4.0"}]},
            sources={"id-rome": {"facts": {"title": f"{markup}\n---\n# Walk", "channel": "Walks"}}},
        )
    run("publish", walks, tmp_path / "out", "--title", f"{markup}\n---\nlicense: mit", "--description", f"# {markup}")

    _, header, body = (tmp_path / "out" / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(header)["license"] == "unknown"
    tokens = MarkdownIt("commonmark").enable("table").parse(body)
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text", "code_inline", "softbreak"}
    assert sum(token.tag == "h1" for token in tokens) == 2
    shown = "¦".join("".join(child.content for child in children) for children in inline)
    assert f"rome.mp4¦{markup} --- # Walk¦Walks¦{markup}¦CC BY 4.0¦2¦" in shown
    assert "oslo.mp4¦¦¦unknown¦unknown¦2¦" in shown
    assert "geometry¦lab/depth¦b2¦CC-BY-NC-4.0" in shown and "clip_seconds¦20" in shown
