import pytest

from rareclass.io.writing import check_output, write_whole


def test_an_input_is_refused_under_any_name(tmp_path):
    source, link = tmp_path / "in.csv", tmp_path / "link.json"
    source.write_text("data")
    link.symlink_to(source)
    with pytest.raises(ValueError, match="is an input file"):
        check_output(link, [source])


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("no/r.json", "no folder")])
def test_unwritable_paths(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        check_output(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "r.json"
    write_whole(path, "old")
    with pytest.raises(UnicodeError):
        write_whole(path, "new \ud800")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
