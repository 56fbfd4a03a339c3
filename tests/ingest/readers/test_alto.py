"""ALTO pages, with METS metadata or in Chronicling America's directory layout."""

import bz2

from tests.ingest.sample_files import create_tar, get_years, read_input, write_file, write_files

ALTO_PAGE = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v3#"><Layout><TextBlock>
<TextLine><String CONTENT="The"/><SP/>
<String CONTENT="Har" SUBS_TYPE="HypPart1" SUBS_CONTENT="Harbor"/><HYP CONTENT="-"/></TextLine>
<TextLine><String CONTENT="bor" SUBS_TYPE="HypPart2" SUBS_CONTENT="Harbor"/>
<String CONTENT="con"/><HYP CONTENT="-"/></TextLine>
<TextLine><String CONTENT="ference"/></TextLine></TextBlock></Layout></alto>"""
METS_ISSUE = """<mets xmlns="http://www.loc.gov/METS/" xmlns:m="http://www.loc.gov/mods/v3"
xmlns:xlink="http://www.w3.org/1999/xlink" LABEL="The Bee, 1887-03-05"><dmdSec><m:mods>
<m:dateIssued>1887-03-05</m:dateIssued></m:mods></dmdSec><fileSec><FLocat xlink:href="a.tif"/>
<FLocat xlink:href="./a.xml"/><FLocat xlink:href="z.xml"/></fileSec></mets>"""
# One page precedes its METS file, one follows it, and one has none.
ISSUE_FILES = {
    "issue/a.xml": ALTO_PAGE,
    "issue/m.xml": METS_ISSUE,
    "issue/z.xml": ALTO_PAGE,
    "other/a.xml": ALTO_PAGE,
}


def get_metadata(documents):
    return [(document.date, document.source, document.page) for document in documents]


def test_pages_are_joined_with_mets_metadata_in_any_order(tmp_path):
    documents, skip_report = read_input(write_file(tmp_path / "batch.tar", create_tar(ISSUE_FILES)))
    assert get_metadata(documents) == [
        ("1887-03-05", "The Bee", "1"),
        ("1887-03-05", "The Bee", "2"),
    ]
    assert documents[0].text.split() == ["The", "Harbor", "con-", "ference"]
    assert "no date" in str(skip_report)


def test_single_page_is_dated_by_a_sibling_mets_file(tmp_path):
    write_files(tmp_path, ISSUE_FILES)
    documents, _ = read_input(tmp_path / "issue" / "a.xml")
    assert get_years(documents) == [1887]


def test_mets_file_as_an_input_is_skipped_with_a_hint(tmp_path):
    write_files(tmp_path, ISSUE_FILES)
    _, skip_report = read_input(tmp_path / "issue" / "m.xml")
    assert "name its folder" in str(skip_report)


def test_xml_with_internal_or_external_entities_is_skipped(tmp_path):
    external_path = write_file(tmp_path / "external", "private")
    for definition in ('"expanded"', f'SYSTEM "{external_path.as_uri()}"'):
        doctype = f"<!DOCTYPE alto [<!ENTITY e {definition}>]>"
        path = write_file(tmp_path / "1887.xml", doctype + ALTO_PAGE.replace("The", "&e;"))
        documents, skip_report = read_input(path)
        assert documents == []
        assert skip_report.counts.total() == 1


def test_chronicling_america_page_in_two_formats_is_read_once(tmp_path):
    edition = "batch/sn83030214/1916/07/02/ed-1"
    files = {
        f"{edition}/seq-1/ocr.txt": "Front.",
        f"{edition}/seq-1/ocr.xml": ALTO_PAGE,
        f"{edition}/seq-2/ocr.xml": ALTO_PAGE,
        f"{edition}/seq-3/ocr.txt": "Text not available",
    }
    archive_path = write_file(tmp_path / "dlc_1999_ver01.tar.bz2", bz2.compress(create_tar(files)))
    write_files(tmp_path, files)

    for path in (archive_path, tmp_path / "batch"):
        documents, skip_report = read_input(path)
        assert get_metadata(documents) == [
            ("1916-07-02", "sn83030214", "1"),
            ("1916-07-02", "sn83030214", "2"),
        ]
        assert skip_report.counts == {"no text": 1}

    documents, _ = read_input(tmp_path / edition / "seq-1" / "ocr.txt")
    assert documents[0].date == "1916-07-02"
