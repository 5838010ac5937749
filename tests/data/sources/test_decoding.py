import pytest

from casebench.data.errors import InputError
from casebench.data.sources import ImportOptions, Upload, read_files
from casebench.data.sources.decoding import decode


def text(name, rows=28):
    return "date,model,auc\r\n" + "".join(f"2026-03-{day:02},{name},0.{700 + day}\r\n" for day in range(1, rows + 1))


def read(content, **options):
    return read_files([Upload("m.csv", content)], options=ImportOptions(**options))


@pytest.mark.parametrize("rows", [2, 28])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("Crédit", each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        *((each, "cp1252") for each in ("Crédit", "Größe", "España", "Tromsø", "Défaut à 90 jours", "€ book", "°C")),
        ("— ✓ ≥ —", "utf-8"),
        ("不正検知スコア", "cp932"),
        ("信用评分模型", "gbk"),
    ],
)
def test_text_comes_back_as_it_was_written(name, encoding, rows):
    assert decode(text(name, rows).encode(encoding), None, "m.csv").text == text(name, rows)


def test_the_report_names_the_encoding_and_the_option_overrules_it():
    def said(reading):
        return " ".join(note.text for note in reading.notes)

    assert "(utf-8)" in said(read(text("Crédit").encode()))
    assert "the encoding is cp1251; if names look wrong, pass --encoding" in said(read(text("Модель").encode("cp1251")))
    polish = read(text("Zdolność").encode("cp1250"), encoding="Windows-1250")
    assert (polish.series[0].key.model, "(cp1250)" in said(polish)) == ("Zdolność", True)


@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("rows", [1, 28])
@pytest.mark.parametrize("stray", [b"Cr\xe9dit", b"x\xa0", b"\x81"])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(stray, rows, saved):
    with pytest.raises(InputError, match=rf"m.csv, line {rows + 2}: the byte 0x.. after .* is not utf-8.*--encoding"):
        read(text("Crédit", rows).encode(saved) + b"2026-04-01," + stray + b",0.7\r\n")


def test_a_utf8_row_in_a_western_file_is_not_a_second_model():
    with pytest.raises(InputError, match="line 2: the byte 0xE9"):
        read(text("Crédit à côté").encode("cp1252") + "2026-04-01,Crédit,0.7\r\n".encode())


@pytest.mark.parametrize("name", ["klingon", "zlib", "idna"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match=r"--encoding: .* is not an encoding"):
        read(text("a").encode(), encoding=name)


def test_an_overlong_cell_is_refused_with_its_row():
    rows = [f"{1_772_442_000 + n},0.8,{'x' * 2_000_000 if n == 150 else 'fine'}\n" for n in range(200)]
    with pytest.raises(InputError, match=r"m.csv, row 152: a cell has more than 131,072 characters"):
        read(("time,auc,comment\n" + "".join(rows)).encode())
