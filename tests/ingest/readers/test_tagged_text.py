"""COHA, CoNLL-U and VRT: detokenization and part-of-speech tags."""

from tests.ingest.sample_files import create_zip, read_all_documents, write_file, write_files
from yearbert import Study
from yearbert.corpus.documents import EXCERPT_BREAK
from yearbert.corpus.excerpts import read_documents
from yearbert.storage.store import StudyStore

COHA_TEXT = (
    "@@1\t\t\n"
    "Caf\u00e9\tcafe\tnn1\n"
    "<p>\t\t\n"
    "q!\t\t\n"
    "@\t@\tii\n"
    "@\t@\tii\n"
    "do\0\tdo\tvd0\n"
    "n't\tnot\txx\n"
)
CONLLU_TEXT = (
    "# newdoc id = a\n"
    "# date = 1851-02-13\n"
    "# text = Zum Haus\n"
    "1-2\tZum\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tZu\t_\tADP\t_\t_\t_\t_\t_\t_\n"
    "2\tdem\t_\tDET\t_\t_\t_\t_\t_\t_\n"
    "3\tHaus\t_\tNOUN\t_\t_\t_\t_\t_\t_\n"
)
VRT_TEXT = (
    "<!-- #vrt positional-attributes: word lemma pos -->\n"
    '<text year="1852" title="A &amp; B">\n'
    "<s>\n"
    "Ships\tship\tNNS\n"
    "&lt;\t<\tSYM\n"
    "sail\tsail\tVBP\n"
    ".\t.\t.\n"
    "</s>\n"
    "</text>\n"
)


def test_study_stores_the_text_and_universal_tags_of_each_format(tmp_path):
    files = {
        "a.zip": create_zip({"fic_1850_1893.txt": COHA_TEXT.encode("cp1252")}),
        "b.conllu": CONLLU_TEXT,
        "c.vrt": VRT_TEXT,
    }
    study = Study.prepare(write_files(tmp_path / "input", files), tmp_path / "study")
    documents = read_documents(StudyStore.open(study.path))
    assert [
        (document.year, document.text, document.tags, document.source) for document in documents
    ] == [
        (1850, f"Caf\u00e9{EXCERPT_BREAK}don't", "NOUN VERB PART", "fic"),
        (1851, "Zum Haus", "ADP NOUN", ""),
        (1852, "Ships < sail.", "NOUN VERB", "A & B"),
    ]


def test_prp_tag_is_disambiguated_between_pronoun_and_preposition(tmp_path):
    vrt_text = '<text year="1850">\nHe\tPRP\nhis\tPRP$\nacross\tPRP\n</text>\n'
    (document,) = read_all_documents(write_file(tmp_path / "a.vrt", vrt_text))
    assert document.tags == "PRON PRON ADP"


def test_document_that_starts_with_a_clitic_has_a_tag_for_each_word(tmp_path):
    vrt_text = '<text year="1850">\nn\'t\tXX\nships\tNNS\n</text>\n'
    (document,) = read_all_documents(write_file(tmp_path / "a.vrt", vrt_text))
    assert document.tags == "PART PART NOUN"
