import pytest

from footfall.errors import SourceError
from footfall.pipeline.importers.tables import MAX_FILE_BYTES
from footfall.pipeline.sources.lists import Entry, read_list

CLEAN = """url,city,split,licence,camera_height_m,start_s,end_s
https://example.org/watch?v=a,Zürich,val,CC BY 4.0,1.5,90,3723.5
s3://tours/b.mp4,東京,,,,,
"""
ENTRIES = [
    Entry("https://example.org/watch?v=a", "Zürich", "val", "CC BY 4.0", camera_height_m=1.5, start_s=90, end_s=3723.5),
    Entry("s3://tours/b.mp4", "東京"),
]
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": SEMICOLONS.replace("1.5", "1,5").replace("3.5", "3,5").encode(),
    "title and empty rows": f"sep=;\nTours, by city;;\n;;\n{SEMICOLONS};;;\n\n".encode(),
    "other headings": CLEAN.replace("url", "File").replace("licence", "LICENSE").replace("_m", " (m)").encode(),
    "clock times": CLEAN.replace("90", "1:30").replace("3723.5", "1:02:03.5").encode(),
    "exponents": CLEAN.replace("90", "9.00E+01").encode(),
    "typed": CLEAN.replace("val", "Validation").replace(",,,,,", "\n# later").replace(",", " , ").encode(),
    "commented header": f"# {CLEAN}".encode(),
    "a note of two lines": CLEAN.replace("end_s", "end_s,notes").replace("23.5", '23.5,"wet,\n# windy"').encode(),
    "two lists joined": CLEAN.replace("s3:", CLEAN.splitlines()[0] + "\ns3:").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="list.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_list(str(tmp_path / name)))

    return read


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_table_was_saved_does_not_change_its_entries(read, form):
    assert read(SAVED[form]) == ENTRIES


@pytest.mark.parametrize("names", [["Москва.mp4", "СПб.mp4"], ["a 🚶.mp4"], ["★☆♥ 4K ▶.mp4"]])
def test_a_short_list_in_utf_8_is_not_taken_for_another_encoding(tmp_path, names):
    (tmp_path / "tours.txt").write_bytes("\n".join(names).encode())

    assert [entry.source for entry in read_list(str(tmp_path / "tours.txt"))] == [str(tmp_path / n) for n in names]


def test_names_in_a_plain_list_are_not_split_or_taken_from_the_working_folder(read, tmp_path):
    found = read('# url\n\nRome, day #2.mp4\n"/data/a b.mov"\n  tours  # all\nhttp://example.org/a,b#t\n', "list.txt")
    names = [f"{tmp_path}/Rome, day #2.mp4", "/data/a b.mov", f"{tmp_path}/tours", "http://example.org/a,b#t"]
    assert found == [Entry(name) for name in names]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("/b.mp4,dev", "not train, val or test"),
        ("/b.mp4,,150", "not between 0.1 and 5 m"),
        ("/b.mp4,,nan", "not a number"),
        ("/b.mp4,,#REF!", "spreadsheet's error"),
        ("#N/A,val", "spreadsheet's error"),
        ('/b.mp4,,,"1,200"', "decimals or thousands"),
        ("/b.mp4,,,1:75", "a time such as"),
        ("/b.mp4,,,1:75:00", "a time such as"),
        ("/b.mp4,,,-3", "not a number"),
        ("/b.mp4,,,2:00,1:00", "not after its start"),
        ("/b.mp4,,1,5,10,20", "6 values and the header has 5"),
        ('"/b.mp4,val', "not closed"),
        (",val", "no source"),
        ("http://example.org/b Paris", "holds a space"),
    ],
)
def test_a_bad_row_fails_alone_with_its_line_and_cause(read, row, cause):
    first, error, last = read(f'path,split,camera height,start,end\n/a.mp4\n\n{row}\n"/c.mp4"\n')
    assert (first, last) == (Entry("/a.mp4"), Entry("/c.mp4"))
    assert "list.csv: line 4: " in str(error)
    assert cause in error.cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("url,lisence\n/a.mp4,CC0", "line 1: the column 'lisence' is not known; call it licence"),
        ("url,focal_mm\n/a.mp4,26", "call it focal_px"),
        ("sorce,city\n/a.mp4,Rome", "call it source"),
        ("clip,city\n/a.mp4,Rome", "no column called source"),
        ("url,file\nhttp://example.org/a,a.mp4", "both give the source"),
        ("/a.mp4,Rome", "no header"),
        ("url,city\n", "lists no sources"),
        ("", "lists no sources"),
        (b"PK\3\4" + bytes(range(256)), "not text"),
        ("a" * 30_000, "longer than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_list_that_cannot_be_understood_gives_no_entries(read, content, cause):
    (error,) = read(content)
    assert cause in error.cause


def test_a_source_above_the_header_is_not_taken_for_a_title(read):
    error, entry = read("/a.mp4\nurl\n/b.mp4")
    assert "line 1" in error.cause
    assert entry == Entry("/b.mp4")


def test_a_missing_or_huge_list_is_an_error_and_no_exception(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    for name, cause in (("huge.txt", "the limit"), ("absent.txt", "No such file")):
        (error,) = read_list(str(tmp_path / name))
        assert isinstance(error, SourceError)
        assert cause in error.cause


def test_a_column_that_looks_like_ours_and_is_not_used_is_named(read, caplog):
    entries = read("file,city,city2,start_frame,cameraFile,weather,notes\n/a.mp4,Rome,Roma,90,a.npz,wet,none")
    assert entries == [Entry("/a.mp4", "Rome")]
    assert "list.csv: not using 'city2', 'start_frame', 'cameraFile'. " in caplog.text
