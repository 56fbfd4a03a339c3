"""Write small datasets in the published layouts of DWUG and SemEval-2020.

A dataset is given as `templates`, which maps a lemma and a period index to sentences with a `{}`
for the word, and `changes`, which maps a lemma to its graded change.
"""

import gzip

WORDS = "bag plane tip record graft ball bit chef edge face head land lass prop rag"
LEMMAS = [f"{word}_nn" for word in WORDS.split()]
GRADED_CHANGES = {lemma: index % 3 / 2 for index, lemma in enumerate(LEMMAS)}
SENSE_TEMPLATES = [
    "The farmer tied the {} at the barn.",
    "The editor sent the {} at the press.",
    "The banker bought the {} at the bank.",
    "The priest sang the {} at the abbey.",
    "The judge signed the {} at the court.",
]
OCCURRENCES_PER_PERIOD = 20


def create_graded_templates():
    """Give each sense three words, which shift to the previous sense by `GRADED_CHANGES`."""
    templates = {}
    for index, (lemma, change) in enumerate(GRADED_CHANGES.items()):
        old_sense = SENSE_TEMPLATES[index // 3]
        new_sense = SENSE_TEMPLATES[index // 3 - 1]
        changed_count = round(OCCURRENCES_PER_PERIOD * change)
        stable_count = OCCURRENCES_PER_PERIOD - changed_count
        templates[lemma, 0] = [old_sense] * OCCURRENCES_PER_PERIOD
        templates[lemma, 1] = [new_sense] * changed_count + [old_sense] * stable_count
    return templates


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "wt", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def write_dwug(directory, templates, changes):
    for lemma in changes:
        word = lemma.removesuffix("_nn")
        rows = ["lemma\tdate\tgrouping\tcontext\tindexes_target_token"]
        for period_index in (0, 1):
            for template in templates[lemma, period_index]:
                # DWUG's tables have no quoting, so an unbalanced quotation mark is text.
                context = f'"{template}'
                start = context.index("{")
                span = f"{start}:{start + len(word)}"
                rows.append(f"{lemma}\t \t{1 + period_index}\t{context.format(word)}\t{span}")
        write_lines(directory / "data" / lemma / "uses.csv", rows)
    header = "lemma\tgrouping\tchange_binary\tchange_graded"
    rows = [f"{lemma}\t1_2\t{int(change > 0)}\t{change}" for lemma, change in changes.items()]
    write_lines(directory / "stats" / "opt" / "stats_groupings.csv", [header, *rows])
    return directory


def write_semeval(directory, templates, changes):
    """The original text has each target as a capitalized plural."""
    for period_index in (0, 1):
        lemmatized_sentences = []
        original_sentences = []
        for lemma in changes:
            plural = f"{lemma.removesuffix('_nn').title()}s"
            for template in templates[lemma, period_index]:
                lemmatized_sentences.append(template.lower().removesuffix(".").format(lemma))
                original_sentences.append(template.format(plural))
        corpus_directory = directory / f"corpus{1 + period_index}"
        write_lines(corpus_directory / "lemma" / "a.txt.gz", lemmatized_sentences)
        write_lines(corpus_directory / "token" / "a.txt.gz", original_sentences)
    graded_rows = [f"{lemma}\t{change}" for lemma, change in changes.items()]
    binary_rows = [f"{lemma}\t{int(change > 0)}" for lemma, change in changes.items()]
    write_lines(directory / "truth" / "graded.txt", graded_rows)
    write_lines(directory / "truth" / "binary.txt", binary_rows)
    return directory


WRITERS = {"dwug": write_dwug, "semeval": write_semeval}
