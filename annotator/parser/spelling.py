"""The features of a word's spelling."""

import unicodedata
from itertools import groupby

MAX_CHARACTERS = 24


def get_word_shape(form: str) -> str:
    """Return the character classes of `form` with runs collapsed: "McCoy" and "McKay" are equal."""
    classes = (
        category if (category := unicodedata.category(letter))[0] in "LNM" else letter
        for letter in form[:MAX_CHARACTERS]
    )
    return "".join(name * min(2, len(list(run))) for name, run in groupby(classes))


def extract_features(form: str, whole: bool) -> list[str]:
    """Return shape and suffixes; with `whole` also the word, its prefixes and inner n-grams."""
    word = unicodedata.normalize("NFC", form).lower()
    features = [f"s{get_word_shape(form)}", f"c{get_word_shape(form[:1])}"]
    features += [f">{word[-size:]}" for size in range(1, min(len(word), 5 if whole else 3) + 1)]
    if whole:
        features.append(f"w{word}")
        features += [f"<{word[:size]}" for size in range(1, min(len(word), 5) + 1)]
        inner = word[1:-1][:MAX_CHARACTERS]
        features += [
            f"n{inner[start : start + size]}"
            for size in (2, 3, 4)
            for start in range(len(inner) - size + 1)
        ]
    return features
