"""A lexicon of slurs and violent words. They are common in historical newspapers."""

import re
from functools import lru_cache

from yearbert.text.terms import Term
from yearbert.text.words import split_words

_SLUR_PATTERN = re.compile(
    r"nigg\w*|nig|neg[rt]o\w*|negress\w*|dark(y|ey|ie)s?|coons?|sambos?|pickaninn\w+|mulatt\w+|"
    r"colou?red|wench\w*|mammy|squaws?|redskins?|injuns?|savages?|halfbreeds?|chinam[ae]n|"
    r"chinks?|coolies?|japs?|dago\w*|wops?|kikes?|sheen(y|ies)|greasers?|g[yi]ps(y|ies)|kaffirs?|"
    r"hottentots?|heathens?|brutes?|fiends?|whores?|harlots?|sodom\w+|idiots?|imbeciles?|cripples?|"
    r"鬼子|支那|黑鬼|蛮夷"
)
_VIOLENCE_PATTERN = re.compile(
    r"lynch(ed|ing|ings|er|ers)?|murder\w*|kill\w*|rap(e|ed|ist|ists)|ravish\w*|outrag\w+|assault\w*|"
    r"hang(ed|ing)|hung|strung|noose|gallows|mobs?|shot|shoot\w*|stabb?\w{0,3}(?<!stable)|riddled|"
    r"bullets?|burn(ed|t)|tortur\w+|mutilat\w+|whipp\w+|flogg\w+|lash(es|ed)|beaten|massacre\w*|"
    r"slaughter\w*|butcher\w*|scalp\w*|slain|blood\w*|corpses?|suicides?|屠杀|杀害|枪毙|镇压|强奸"
)
_WEIGHT_BY_PATTERN = {_SLUR_PATTERN: 10, _VIOLENCE_PATTERN: 1}


def find_offensive_words(text: str, query_term: Term) -> list[str]:
    """Return the lexicon's words in `text`, in order, except the words of `query_term`."""
    return [
        word for word in split_words(text) if _score_word(word) and word not in query_term.words
    ]


def score_offensiveness(text: str, query_term: Term) -> int:
    """Sum the weights of the words that `find_offensive_words` returns."""
    return sum(_score_word(word) for word in find_offensive_words(text, query_term))


@lru_cache(maxsize=65_536)
def _score_word(word: str) -> int:
    return sum(weight for pattern, weight in _WEIGHT_BY_PATTERN.items() if pattern.fullmatch(word))
