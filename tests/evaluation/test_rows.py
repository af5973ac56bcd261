"""Rows as people have them."""

import gzip
import json

import pytest

from webconstrain import PackagingError
from webconstrain.evaluation.rows import read_call_rows, read_rows
from webconstrain.evaluation.tasks import schema_task

LABELS = {"enum": ["billing", "bug"]}
ORDER = {
    "type": "object",
    "properties": {
        "shop_name": {"type": "string"},
        "total": {"type": "number"},
        "paid": {"type": "boolean"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "due": {"type": "string", "format": "date"},
        "kind": {"$ref": "#/$defs/Kind"},
        "buyer": {"anyOf": [{"type": "object", "properties": {"zip": {"type": "string"}}}, {"type": "null"}]},
    },
    "$defs": {"Kind": {"enum": ["True", "1", "gift"]}},
}


@pytest.fixture
def read(tmp_path):
    def read_file(content, schema=ORDER, name="rows.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [(row.line, row.text, row.expected) for row in read_rows(tmp_path / name, schema)]

    return read_file


@pytest.mark.parametrize(
    "content",
    [
        "input,value\nCafé,bug\n",
        "\ufeffid;Text;Label\r\n7;Café; Bug \r\n;;\r\n",
        "message,label\rCafé,bug",
        "row,text,intent\n1,Café,bug",
        ",input,value\n0,Café,bug,,\n",
        "input\tvalue\r\nCafé\tbug\r\n".encode("utf-16"),
        "input;value\r\nCafé;bug\r\n".encode("cp1252"),
    ],
)
def test_a_sheet_is_read_however_it_was_saved(read, content):
    assert read(content, LABELS) == [(2, "Café", "bug")]


def test_cells_take_their_schemas_types(read, capsys):
    sheet = (
        "sep=;\r\nID;input;Shop name;total;paid;tags;kind;buyer.zip;Notes\r\n"
        '1;"Two\r\nlines; ""quoted""";007;1.234,56 €;WAHR;"Earth, Wind; Fire";TRUE;01234;x\r\n'
        "2;None at all\r\n"
    )
    first = {"shop_name": "007", "total": 1234.56, "paid": True, "tags": ["Earth, Wind", "Fire"]}
    first |= {"kind": "True", "buyer": {"zip": "01234"}}
    assert read(sheet) == [(3, 'Two\nlines; "quoted"', first), (5, "None at all", {})]
    notes = capsys.readouterr().err
    assert "not used: Notes." in notes and "no column for due" in notes


@pytest.mark.parametrize(
    ("field", "delimiter", "cells", "values"),
    [
        ("total", ",", ["1,234", "2"], [1234, 2]),
        ("total", ";", ["1,234", "1.234"], [1.234, 1234]),
        ("total", ";", ["1.234", "0.5"], [1.234, 0.5]),
        ("total", ",", ["12,5", "-1,234"], [12.5, -1.234]),
        ("due", ",", ["3/4/2025", "3/25/2025"], ["2025-03-04", "2025-03-25"]),
        ("due", ",", ["03/04/2025", "25/03/2025"], ["2025-04-03", "2025-03-25"]),
        ("due", ";", ["03.04.2025"], ["2025-04-03"]),
        ("tags", ",", ["a, b", "c"], [["a", "b"], ["c"]]),
        ("tags", ",", ["a, b", "c|d"], [["a, b"], ["c", "d"]]),
        ("tags", ",", ["a\nb;c"], [["a", "b;c"]]),
        ("tags", ",", ['["a, b"]', "['c', \"d's\"]", "[live] e"], [["a, b"], ["c", "d's"], ["[live] e"]]),
    ],
)
def test_the_whole_column_decides_how_a_cell_is_read(read, field, delimiter, cells, values):
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    sheet = "\n".join([f"input{delimiter}{field}", *(f"x{delimiter}{cell}" for cell in quoted)])
    assert [value[field] for _, _, value in read(sheet)] == values


def test_an_empty_cell_is_the_empty_value_of_a_required_field(read):
    assert read("input,tags\nx,", ORDER | {"required": ["tags", "buyer"]})[0][2] == {
        "tags": [],
        "buyer": None,
    }
    with pytest.raises(PackagingError, match=r"line 2: .*'total' is a required"):
        read("input,total\nx,", ORDER | {"required": ["total"]})


def test_a_price_in_cents_and_a_javascript_pattern_are_no_faults(read):
    fields = {"name": {"pattern": r"^\p{L}+$"}, "total": {"type": "number", "multipleOf": 0.01}}
    schema = {"properties": fields}
    assert read("input,name,total\nx,É,19.99", schema)[0][2] == {"name": "É", "total": 19.99}
    with pytest.raises(PackagingError, match=r"/total .* not a multiple"):
        read("input,name,total\nx,É,19.995", schema)


def test_a_label_keeps_its_description(tmp_path):
    schema = {"oneOf": [{"const": "bug", "description": "A crash"}, {"const": 7}], "description": "Kinds"}
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    (tmp_path / "rows.csv").write_text("input,label\nx,7")
    task = schema_task(str(tmp_path / "schema.json"), tmp_path / "rows.csv", None, [])
    assert (task.command, task.setup) == ("choose", {"labels": {"bug": "A crash", "7": ""}})


def test_one_column_may_hold_the_whole_value(read):
    assert read('input,value\nx,"{""total"": 2}"') == [(2, "x", {"total": 2})]


def test_jsonl_may_have_a_bom_blank_lines_and_other_fields(read):
    row = '{"id": 1, "input": "a\u2028b", "value": {"kind": "gift ", "total": NaN, "due": null}}'
    content = f"\ufeff\r\n{row}\r\n".encode()
    expected = [(2, "a\u2028b", {"kind": "gift"})]
    assert read(content, name="rows.jsonl") == read(gzip.compress(content), name="rows.jsonl.gz") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('input,total\n"a\nb",1\nc,lots\nd,1\ne,1.2.3', r"line 4: /total .*'lots'.*\n.*line 6: /total"),
        ("input,due\nx,03/04/2025", "line 2: /due .* is not a 'date'. Write it as YYYY-MM-DD"),
        ("input,total\nx,1\n,1", "line 3: its input is empty"),
        ("input,total\nHello, world,1", "line 2: this row has 3 cells"),
        ('input,total\nx,1\n"open,2\ny,3', "line 3: a quoted cell is not closed"),
        ("Hello,5\nBye,6", 'line 1: .*"input"'),
        ("input,sum\nx,1", "line 1: no column holds .*shop_name"),
        ("input,total,Total\nx,1,2", "two columns hold total"),
        ("input,total\n", "has no rows"),
        (b"PK\x03\x04\x00", "not text.*CSV UTF-8"),
        ('{"input": "x", "value": {}}\n\n{"input": "x", "value": {"kind": 1}}', "line 3: /kind"),
        ('{"input": "x", "value": {}}\n{"input": "x",', "line 2: each line must be one whole JSON"),
        ('{"text": "x", "value": {}}', "line 1: a row must be"),
        ('{"input": "x", "value": 1}\n' * 12, "line 10: .*\nand 2 more"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read, content, message):
    with pytest.raises(PackagingError, match=message) as error:
        read(content, name="rows.txt")
    assert error.value.code == "bad-rows"


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ([{"name": "g", "arguments": {}}], "not among its tools"),
        ([{"name": "f", "arguments": {"city": "Oslo"}}], "must list its right values"),
        (["f"], "each call must be"),
        (None, "a row must be"),
    ],
)
def test_a_bad_row_of_calls_is_named_too(tmp_path, calls, message):
    row = {"messages": [{"role": "user", "content": "Hi"}], "tools": [{"function": {"name": "f"}}]}
    (tmp_path / "rows").write_text("\n".join(json.dumps(row | {"calls": each}) for each in ([], calls)))
    with pytest.raises(PackagingError, match=f"line 2: .*{message}"):
        read_call_rows(tmp_path / "rows")
