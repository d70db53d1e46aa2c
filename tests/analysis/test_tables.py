import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import UTM

from isoseg.bands import Band, BandSet
from isoseg.errors import DataError, FileError
from isoseg.io.centres import read_centres
from isoseg.io.class_names import Entry, read_names
from isoseg.io.references.points import read_point_table
from isoseg.io.scene import Grid
from isoseg.io.tables import read_table, write_csv

BANDS = BandSet(tuple(Band(n, f"B{n + 1}", name) for n, name in enumerate(("blue", "green", "red"), 1)), 3)
GRID = Grid((10, 10), UTM["transform"])
CENTRES = ((10.5, 20, 30), (1200.5, -3.25, 7))


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return str(tmp_path / "table.csv")

    return save


@pytest.mark.parametrize(
    "text",
    [
        'class,name,color\n1,water,#0000ff\n2,"Forêt, dense",\n',
        "\ufeffClass;NAME;Colour\r\n1;water;#0000FF\r\n2;Forêt, dense;\r\n",
        "sep=;\nclass;name;color;\n1;water;blue;\n;;;\n2;Forêt, dense;;\n",
        'My names, 2024\n\n class , name , color\n 1 , water , 0000ff\n\n# later\n 2 , "Forêt, dense" ',
        "name\tnotes\tcolor\tclass\rwater\tdeep\t#00f\t1.0\rForêt, dense\t\t\t2e+00",
        'class,name,color\nClass 1,water,#0000ff\nclass,name,color\n02,"Forêt, dense"\n1,water,#0000ff',
    ],
)
def test_names_as_people_save_them(saved, text):
    assert read_names(saved(text)) == {1: Entry("water", "#0000ff"), 2: Entry("Forêt, dense")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,water\n", "header line such as class,name"),
        ("class,name\n", "names no class"),
        ("class,name\n1,forest, dense\n", "line 2: it has 3 cells, more than the 2"),
        ('class,name,notes\n1,a,"open\n2,b,\n', "line 2: a cell never ends"),
        ("class,name\n1,a\n1,b\n", "line 3: class 1 is listed already"),
        ("class,name\n1.5,a\n", "'1.5' is not a class"),
        ("class,name,Name\n1,a,b\n", "two columns"),
        ("class,name,color\n1,a,greenish\n", "not a colour"),
        ("class,name\n1,a\x07b\n", "control character"),
    ],
)
def test_faulty_names_are_explained(saved, text, cause):
    with pytest.raises(DataError, match=cause):
        read_names(saved(text))


def test_other_encodings_and_missing_files_are_explained(saved, tmp_path):
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(DataError, match="save it as CSV UTF-8"):
            read_names(saved("class,name\n1,Forêt\n", encoding))
    with pytest.raises(FileError, match="check the path"):
        read_names(str(tmp_path / "absent.csv"))
    with pytest.raises(FileError, match=r"download http://127\.0\.0\.1/names\.csv first"):
        read_names("http://127.0.0.1/names.csv?signature=secret")


@pytest.mark.parametrize(
    "text",
    [
        "x,y,class\n500100.5,4999900.25,a\n",
        "X;Y;Class\n500100,5;4999900,25;a\n",
        'x,y,class\n"500100,5","4999900,25",a\n',
        'x,y,class\n"500,100.5","4,999,900.25",a\n',
        "x;y;class\n500.100,5;4.999.900,25;a\n",
        "Northing (m);Easting (m);label\n4\u202f999\u202f900,25;500\u00a0100,5;a\n",
        "x,y,class\n5.001005e5,4999900.25,a\n,,\n1,2,NA\n",
    ],
)
def test_coordinates_in_any_notation(saved, text):
    points = read_point_table(saved(text), None, None, GRID)
    assert (points.x.tolist(), points.y.tolist(), points.labels) == ([500100.5], [4999900.25], ["a"])


def test_degrees_have_no_thousands(saved):
    points = read_point_table(saved("lon;lat;class\n\u221215,125;45,250;a\n"), None, None, GRID)
    assert (points.x[0], points.y[0]) == (-15.125, 45.25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x;y;class\n500,100;400,200;a\n", "'500,100' may mean 500.1 or 500100"),
        ("x;y;class\n500100,5;4999900.25;a\n", "one decimal mark"),
        ("lon,lat,class\n15,1,45,2,a\n", "5 cells, more than the 3"),
        ("lon,lat,class\n15.1,,a\n", "line 2: '' is not a number"),
        ("lon,lat,class\n15.1,nan,a\n", "not a number"),
        ("lon,lat,class\n45.1,115.2,a\n", "columns' order"),
        ("lon,y,class\n15,45,a\n", "mixes"),
        ("lon,lat,class\n15,45,\n", "no label in its field 'class'"),
    ],
)
def test_faulty_points_are_explained(saved, text, cause):
    with pytest.raises(DataError, match=cause):
        read_point_table(saved(text), None, None, GRID)


@pytest.mark.parametrize(
    "text",
    [
        "10.5,20,30\n1200.5,-3.25,7\n",
        "10,5;20;30\n1200,5;-3,25;7\n",
        "Centres\n\na,b,c\n10.5,20,30\n1200.5,-3.25,7\n",
        "Red\tBlue\tGreen\n30\t10.5\t20\n7\t1200.5\t-3.25\n",
        "# red,blue,green\n30,10.5,20\n7,1200.5,-3.25\n",
        ",name,B04,B03,B02,B08\n0,water,30,20,10.5,1\n1,sand,7,-3.25,1200.5,2\n",
    ],
)
def test_centres_follow_a_header_of_band_names(saved, text):
    assert read_centres(saved(text), BANDS) == CENTRES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n3,4\n", "line 1: it has 2 cells"),
        ("red,green,other\n1,2,4\n", "out of order"),
        ("0,1,2\n10,20,30\n", "may be a header"),
        ("10,n/a,30\n1,2,4\n", "'n/a' is not a number"),
        ("blue,green,red\n", "no centres"),
    ],
)
def test_faulty_centres_are_explained(saved, text, cause):
    with pytest.raises(DataError, match=cause):
        read_centres(saved(text), BANDS)


@given(st.lists(st.text("'=+-@\",;森a ").map(str.strip).filter(bool), min_size=1))
def test_text_is_never_a_formula_and_comes_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_csv(path, {"number": -np.arange(len(names)), "name": names})
    lines = path.read_text(encoding="utf-8-sig").splitlines()[1:]
    assert not any(
        line.partition(",")[2].lstrip('"').startswith(tuple("=+-@")) for line in lines if ',"""' not in line
    )
    table = read_table(path, [["number"], ["name"]], "")
    assert [row[1] for row in table.rows] == names
    assert table.numbers([0]) == [[-index for index in range(len(names))]]
