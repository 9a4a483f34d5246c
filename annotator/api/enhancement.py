"""Predict enhanced graphs."""

from annotator.api.treebank import Source, Treebank, to_corpus
lazy from annotator.operations.enhance import EnhanceOptions, enhance_corpus
lazy from annotator.project.languages import normalize_language


def enhance(
    source: Source,
    learn_from: Source | None = None,
    *,
    language: str | None = None,
    overwrite: bool = False,
) -> Treebank:
    """Return a copy of `source` whose DEPS are filled, in the conventions of `learn_from`.

    Without `learn_from` the project's graphs are used, and without those the bundled model.
    Manual DEPS are kept unless `overwrite` is set.
    """
    corpus = to_corpus(source)
    training = None if learn_from is None else to_corpus(learn_from)
    options = EnhanceOptions(training, language and normalize_language(language), overwrite)
    result = enhance_corpus(corpus, options)
    return Treebank.from_corpus(corpus, result.sentences, [result.format_summary()])
