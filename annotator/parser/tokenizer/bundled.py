"""The bundled tokenizers and language identifier, and the rule that selects a tokenizer.

Each file is an xz-compressed safetensors file. A tokenizer's JSON settings are one of its arrays.
"""

import json
import lzma
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from annotator.parser.model.directory import ENGLISH_MODEL, read_card
from annotator.parser.tokenizer.identification import LanguageGuess, LanguageIdentifier
from annotator.parser.tokenizer.linear import Arrays
from annotator.parser.tokenizer.model import Tokenizer
from annotator.runtime.paths import MODELS

TOKENIZER_DIRECTORY = MODELS / "multilingual" / "tokenizers"
IDENTIFIER_FILE = "identifier.safetensors.xz"
_SUFFIX = ".safetensors.xz"


def find_tokenizer(model_directory: Path | None, language: str | None) -> Tokenizer | None:
    """Return the model's own tokenizer, else the bundled one for `language`, else None.

    `language` defaults to the model's. A model of another language contributes no tokenizer.
    """
    if model_directory is not None:
        model_language = read_card(model_directory).language
        language = language or model_language
        has_own = model_directory != ENGLISH_MODEL and model_language in (None, language)
        if has_own and (tokenizer := Tokenizer.load(model_directory)):
            return tokenizer
    return load_bundled_tokenizer(language) if language else None


@cache
def list_tokenizer_languages() -> frozenset[str]:
    names = {path.name for path in TOKENIZER_DIRECTORY.glob(f"*{_SUFFIX}")} - {IDENTIFIER_FILE}
    return frozenset(name.removesuffix(_SUFFIX) for name in names)


@lru_cache(maxsize=2)
def load_bundled_tokenizer(language: str) -> Tokenizer | None:
    if language not in list_tokenizer_languages():
        return None
    arrays = _read_arrays(TOKENIZER_DIRECTORY / f"{language}{_SUFFIX}")
    return Tokenizer.from_parts(json.loads(arrays["settings"].tobytes()), arrays)


def identify_language(text: str) -> LanguageGuess:
    return _load_identifier().identify_language(text)


def list_identifiable_languages() -> frozenset[str]:
    return frozenset(_load_identifier().languages)


def save_bundled_tokenizer(tokenizer: Tokenizer, directory: Path, language: str) -> None:
    settings, arrays = tokenizer.to_parts()
    encoded = np.frombuffer(json.dumps(settings, ensure_ascii=False).encode(), dtype=np.uint8)
    write_arrays(directory / f"{language}{_SUFFIX}", {**arrays, "settings": encoded})


def write_arrays(path: Path, arrays: Arrays) -> None:
    path.write_bytes(lzma.compress(safetensors.numpy.save(dict(arrays))))


@cache
def _load_identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_arrays(_read_arrays(TOKENIZER_DIRECTORY / IDENTIFIER_FILE))


def _read_arrays(path: Path) -> Arrays:
    return safetensors.numpy.load(lzma.decompress(path.read_bytes()))
