import numpy as np
import pytest

from footfall.errors import SourceError
from footfall.pipeline.importers.options import Options
from footfall.pipeline.importers.sightings import read_sightings
from footfall.pipeline.importers.tables import MAX_FILE_BYTES

ROWS = [(0, 1, 1.5, -2.25), (10, 1, 2.0, -2.0), (0, 2, 7.0, 3.5)]


def text(row="{0}\t{1}\t{2}\t{3}", above="", end="\n", scale=(1, 1, 1, 1)):
    rows = [[value * factor for value, factor in zip(values, scale, strict=True)] for values in ROWS]
    return above + "".join(row.format(*values) + end for values in rows)


def by_id(above, per_metre=1, row="{1} {0} {2} {3} 1.7"):
    return text(row, above + "\n", scale=(1, 1, per_metre, per_metre))


def read(tmp_path, content, **options):
    path = tmp_path / "crowd.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sightings(str(path), Options(**options))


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
    "other names": by_id("# PersID\tFrame\tX\tY\tZ"),
    "JuPedSim": by_id("#ID: the agent ID\n#X,Y,Z: the agents coordinates (in metres)\n\n#ID\tFR\tX\t\tY\t\tZ"),
    "PeTrack": by_id("# z: can be 3d position or height of person\n# id frame x/cm y/cm z/cm", 100),
    "units in brackets": by_id("% id frame x [mm] y [mm] z [mm]", 1000),
    "units after a slash": by_id("id frame x / cm y / cm z / cm", 100),
    "units in words": by_id("# Columns: person id, frame no., x in cm, y in cm, height in m", 100),
    "names with spaces": by_id("Person ID Frame pos_x (m) pos_y (m) pos_z (m)"),
    "units as suffixes": by_id("trackId frameIdx posXMm posYMm speed_m_s", 1000),
    "a row of units": by_id("id,frame,x,y,z\n,,cm,cm,cm", 100),
    "a unit in a comment": by_id("# All coordinates are in millimetres\n# height in cm\nid frame x y z", 1000),
    "sizes in a comment": text(above="# positions in a corridor of 180 cm; x velocity in cm/s\n"),
    "an estimator's suffix": by_id("id,frame,label,vx_est,x_est,y_est", row="{1},{0},ped,0,{2},{3}"),
    "a suffix and a unit": by_id("id,frame,x_smooth (cm),y_filtered_cm,z", 100),
    "plain beside smoothed": by_id("id frame x y x_smooth"),
    "feet that are no unit": text(above="# positions of the feet\n# recorded over some time\n"),
    "an empty last column": by_id("id,frame,x,y,note", row="{1},{0},{2},{3},"),
    "marks in a text": by_id("id,frame,x,y,note", row="{1},{0},{2},{3},slow; with a\tpram"),
    "frames called t": text(above="t id x y\n"),
    "repeated rows": text() * 2,
    "reversed": "\n".join(reversed(text().splitlines())),
}


@pytest.mark.parametrize("form", FORMS)
def test_how_a_file_was_saved_changes_nothing(tmp_path, form):
    sightings = read(tmp_path, FORMS[form])
    np.testing.assert_array_equal(np.c_[sightings.frame, sightings.person, sightings.xy], ROWS)
    assert sightings.source_id == read(tmp_path, text()).source_id


@pytest.mark.parametrize(
    ("note", "fps"),
    [
        ("#framerate: 20", 20),
        ("# framerate: 16.00 fps\n# video: cam_50fps.mp4", 16),
        ("Frame rate (Hz);12,5", 12.5),
        ('# {"frame_rate": 30000/1001}', 29.97),
        ("# <frameRate>8</frameRate>", 8),
        ("# FPS=15", 15),
        ("# camera 2 frame rate of the video: 1.2e+01", 12),
        ("# time step 10 frames", None),
        ("# Filmed in 2009 at 30 frames per second, 148 people", 30),
        ("# 1920x1080, 50fps", 50),
        ("# sampling rate: 10", 10),
        ("# tracked at 10 Hz", 10),
        ("# 25 fps video, annotated at 2.5 Hz", 25),
        ("# dt = 0.05 s", 20),
        ("# frame interval: 40 ms", 25),
        ("# 0.1 s per frame", 10),
        ("# 300 frames, 2 people, flow rate 1.2 per metre", None),
    ],
)
def test_a_stated_frame_rate_is_read_however_it_is_worded(tmp_path, note, fps):
    assert read(tmp_path, text(above=note + "\n")).fps == pytest.approx(fps, abs=1e-3)
    assert read(tmp_path, text(above=note + "\n"), fps=7).fps == 7


@pytest.mark.parametrize(
    "content",
    [
        text(above="time id x y\n", scale=(0.04, 1, 1, 1)),
        text(above="timestamp_ms id x y\n", scale=(40, 1, 1, 1)),
        text("{0} {1} {2} {3} {0}e-1", "frame id x y t/s\n").replace("10e-1", "0.4"),
    ],
)
def test_a_column_of_times_sets_the_clock(tmp_path, content):
    sightings = read(tmp_path, content)
    assert sightings.frame / sightings.fps == pytest.approx([0, 0.4, 0])


@pytest.mark.parametrize(
    ("above", "columns"),
    [
        ("Wer Bild Ost Nord Hoch", {"id": "wer", "frame": "Bild", "x": "Ost", "y": "Nord"}),
        ("Wer frame x/m y/m z/m", {"id": "Wer"}),
        ("", {"id": "1", "frame": "2", "x": "3", "y": "4"}),
    ],
)
def test_the_user_names_what_cannot_be_told(tmp_path, above, columns):
    options = {f"{name}_column": value for name, value in columns.items()}
    assert read(tmp_path, by_id(above, 100), unit="cm", **options).source_id == read(tmp_path, text()).source_id
    with pytest.raises(SourceError, match=r"--id-column must be from 1 to 5.*, not 'who'"):
        read(tmp_path, by_id(above), **options | {"id_column": "who"})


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
        (text("{1} {0} {2} {3}", "id when x y\n"), "line 2: .*'when'.* none called frame.* --frame-column"),
        (text("{0} {1} {2} {3} 0", "a b c d e\n"), "line 2: none of the names 'a', 'b', .* --x-column"),
        (text("{1} {0} {2} {3}", "id frame x y z\n"), "line 2: it has 4 values, but the header has 5 names"),
        (text("{0} {1} {2} {2} {3}", "frame id x_raw x_est y\n"), "x could be 'x_raw' or 'x_est'.* --x-column"),
        (text(above="frame id x/px y/px\n"), "in 'px'.* --unit"),
        (text(above="frame id x[ell] y[ell]\n"), "in 'ell'.* --unit"),
        (text(above="# x in cm\n# units: mm\n"), "cm and mm.* --unit"),
        (text(above="# framerate: high\n"), "'# framerate: high' is not understood.* --fps"),
        (text(above="# fps: 25\n# frame rate: 16\n"), "rates 16 and 25.* --fps"),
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
