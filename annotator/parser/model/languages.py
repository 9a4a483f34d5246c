"""Restricts the multilingual model's vocabulary to one language."""

from pathlib import Path

from annotator.parser import ud
from annotator.parser.model.checkpoint import decode_vocabulary
from annotator.parser.model.directory import ModelCard, read_verified_file
from annotator.parser.vocabulary import Vocabulary


def get_language_file(language: str | None) -> str:
    return f"languages/{language or 'und'}.json"


def select_language(
    vocabulary: Vocabulary, card: ModelCard, directory: Path, language: str | None
) -> Vocabulary:
    """Return `vocabulary` with the relations, features and lemmas of `language`.

    For a language without a training treebank, those are the values of all languages that UD's
    documentation of it permits.
    """
    trained = language if language in vocabulary.indices["language"] else None
    data = decode_vocabulary(read_verified_file(directory, card, get_language_file(trained)))
    values = vocabulary.values | data.values
    values["auxiliaries"], values["copulas"] = [], []
    if language:
        rules = ud.read_language_rules(language)
        values |= {"auxiliaries": rules.auxiliaries, "copulas": rules.copulas}
        if not trained:
            permitted = rules.relations or values["inner"]
            values["inner"] = [r for r in values["inner"] if r in permitted or r in ud.RELATIONS]
        if rules.features and not trained:
            values["pairs"] = [pair for pair in values["pairs"] if _is_permitted(pair, rules)]
    return Vocabulary(values, data.lexicon, trained)


def _is_permitted(pair: str, rules: ud.LanguageRules) -> bool:
    _, upos, bundle = pair.split("\t")
    return bundle == "_" or all((upos, feature) in rules.features for feature in bundle.split("|"))
