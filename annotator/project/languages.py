"""Language names and tags, normalized to the codes that Universal Dependencies uses."""

import re
from functools import cache

lazy import pycountry

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*(?:\.[-a-z0-9]+)?")
_QUALIFIER = re.compile(r" \(.*\)")

# ISO 639 codes for which UD uses another one.
_UD_CODES = {"nb": "no", "nn": "no", "se": "sme", "cmn": "zh", "arb": "ar", "fil": "tl", "iw": "he"}
# Names that are usual in UD and differ from the ISO 639-3 reference name.
_UD_NAMES = {
    "Abkhaz": "ab",
    "Ancient Greek": "grc",
    "Buryat": "bxr",
    "Classical Chinese": "lzh",
    "Cantonese": "yue",
    "Gbaya": "gya",
    "Greek": "el",
    "Haitian Creole": "ht",
    "Kurmanji": "kmr",
    "Kyrgyz": "ky",
    "Low Saxon": "nds",
    "Naija": "pcm",
    "North Sami": "sme",
    "Old Church Slavonic": "cu",
    "Old East Slavic": "orv",
    "Pashto": "ps",
    "Pesh": "pay",
    "Punjabi": "pa",
    "Uyghur": "ug",
    "Zaar": "say",
}
_ALTERNATIVE_NAMES = {"Farsi": "fa", "Mandarin": "zh", "Slovene": "sl"}


def normalize_language(text: str) -> str:
    """Return the UD code for a code, tag or English name: "en-GB", "eng" and "English" give "en".

    A language that ISO 639-3 does not list is returned as given.
    """
    key = text.strip().casefold()
    tag = _LANGUAGE_TAG.fullmatch(key)
    if tag and len(tag[1]) == 2:  # The usual case needs no database.
        return _UD_CODES.get(tag[1], tag[1])
    code_by_name = _load_code_by_name().get(key.replace("_", " "))
    # "Lao" is a name and "pay" a code; a three-letter name is capitalized.
    if code_by_name and (not tag or text.strip().istitle()):
        return code_by_name
    if tag:
        languages = pycountry.languages
        language = languages.get(alpha_3=tag[1]) or languages.get(bibliographic=tag[1])
        return _get_ud_code(language) if language else tag[1]
    return text.strip()


def get_language_name(code: str) -> str:
    """Return the English name of the language `code`, or `code` if it has none."""
    return _load_name_by_code().get(code, code)


def list_languages() -> list[tuple[str, str]]:
    """Return (code, name) for every ISO 639-3 language, sorted by name."""
    return sorted(_load_name_by_code().items(), key=lambda item: item[1])


def _get_ud_code(language: object) -> str:
    code: str = getattr(language, "alpha_2", None) or getattr(language, "alpha_3")  # noqa: B009
    return _UD_CODES.get(code, code)


@cache
def _load_names() -> list[tuple[str, str]]:
    """Return (name, code) pairs in ascending priority: where two collide, the later one wins."""
    languages = sorted(
        pycountry.languages,
        key=lambda language: (hasattr(language, "alpha_2"), language.scope == "M"),
    )
    iso_names = [(_QUALIFIER.sub("", each.name), _get_ud_code(each)) for each in languages]
    return [*_ALTERNATIVE_NAMES.items(), *iso_names, *_UD_NAMES.items()]


@cache
def _load_code_by_name() -> dict[str, str]:
    return {name.casefold(): code for name, code in _load_names()}


@cache
def _load_name_by_code() -> dict[str, str]:
    return {code: name for name, code in _load_names()}
