import numpy as np
import pytest

from footfall.errors import SourceError
from footfall.pipeline.importers.sightings import read_sightings
from footfall.pipeline.importers.tables import MAX_FILE_BYTES

ROWS = [(0, 1, 1.5, -2.25), (10, 1, 2.0, -2.0), (0, 2, 7.0, 3.5)]


def text(row="{0}\t{1}\t{2}\t{3}", above="", end="\n"):
    return above + "".join(row.format(*values) + end for values in ROWS)


def read(tmp_path, content):
    path = tmp_path / "crowd.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sightings(str(path))


FORMS = {
    "ragged spaces": text("  {0}   {1} \t{2} {3} "),
    "windows": text(end="\r\n").encode("utf-8-sig"),
    "old mac": text(end="\r"),
    "unicode text": text().encode("utf-16"),
    "latin-1 title": text(above="Z\xfcrich, Bahnhofstra\xdfe, aufgenommen im M\xe4rz\n\n").encode("latin-1"),
    "csv": text("{0},{1},{2},{3}", "frame,id,x,y\n"),
    "typed commas": text("{0}, {1}, {2}, {3},"),
    "semicolons": text("{0};{1};{2};{3}", "sep=;\n").replace(".", ",") + ";;;\n",
    "decimal commas between spaces": text("{0}.0 {1} {2} {3}").replace(".", ","),
    "quoted decimal commas": text('{0},{1},"{2}","{3}"').replace(".", ","),
    "exponents": text("{0:e} {1:e} {2:e} {3:e}"),
    "minus signs": text().replace("-", "\N{MINUS SIGN}"),
    "comments": text("{0} {1} {2} {3}  # checked", "# 5 6 7 8\n"),
    "other order above units": text("{1},{3},{2},{0}", "Person ID,Y (m),X (m),Frame\n-,m,m,-\n"),
    "data frame with its index": text("9,{0},{1},{2},{3},on foot", ",frame,id,x,y,note\n"),
    "obsmat": text("{0} {1} {2} 0 {3} 0.1 0 0.2"),
    "repeated rows": text() * 2,
    "reversed": "\n".join(reversed(text().splitlines())),
}


@pytest.mark.parametrize("form", FORMS)
def test_how_a_file_was_saved_changes_nothing(tmp_path, form):
    sightings = read(tmp_path, FORMS[form])
    np.testing.assert_array_equal(np.c_[sightings.frame, sightings.person, sightings.xy], ROWS)
    assert sightings.source_id == read(tmp_path, text()).source_id


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows of numbers"),
        (bytes(range(256)) * 4, "no rows of numbers"),
        ("0 1 nan nan\n" + text(), "line 1: x is 'nan'"),
        ("#N/A 1 2 3\n" + text(), "line 1: frame is '#N/A'"),
        (text() + "20 1 1e999 0\n", "line 4: x is '1e999'"),
        (text() + "20,1,,0\n", "line 4: x is empty"),
        (text() + "\n20 1 2", "line 5: expected 4 values"),
        (text("{0} {2} {3}"), "line 1: expected the 4 values"),
        (text("{2} {3} {0} {1}"), "line 1: frame is 1.5, not a whole number"),
        (text("{1} {0} {2} {3}", "id time x y\n"), "line 2: .* none called frame"),
        (text() + "10 1 5 5\n", "line 4: person 1 is somewhere else in frame 10 on line 2"),
        (text() + "20 1 2500 0\n", r"line 4: \(2500, 0\) makes the scene 2,498 m across"),
        ("0 1 1e30 1e30\n", "line 1: x and y must be in metres"),
        ("1 " * 5000, "line 1: it is longer than"),
        ("".join(f"0 {person} 0 0\n" for person in range(501)), "frame 0 has 501 people"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_refused_by_name_line_and_cause(tmp_path, content, cause):
    with pytest.raises(SourceError, match=rf"crowd\.txt: .*{cause}"):
        read(tmp_path, content)


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(100 * MAX_FILE_BYTES)
    with pytest.raises(SourceError, match="the limit is 32 MiB"):
        read_sightings(str(tmp_path / "huge.txt"))


def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        content = bytearray(text("{0},{1},{2},{3}", "frame,id,x,y\n").encode())
        for at in rng.integers(len(content), size=rng.integers(1, 4)):
            content[at] = rng.choice(list(b'0123456789,;. \t\n\r"#e-|\x00\xff'))
        try:
            assert np.isfinite(read(tmp_path, bytes(content)).xy).all()
        except SourceError:
            refused += 1
    assert 0 < refused < 300
