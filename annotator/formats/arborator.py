"""Separate ArboratorGrew's export, in which each annotator's tree has a `# user_id` comment."""

from collections.abc import Sequence

from annotator.treebank.sentence import Sentence


def split_by_user(sentences: Sequence[Sentence]) -> dict[str, list[Sentence]]:
    """Return each user's sentences, or {} unless some sentence has the trees of several users.

    A treebank in which different users annotated different sentences is one annotation.
    """
    by_user: dict[str, list[Sentence]] = {}
    users_by_sentence: dict[str, set[str]] = {}
    for sentence in sentences:
        if user := sentence.meta("user_id"):
            by_user.setdefault(user, []).append(sentence)
            users_by_sentence.setdefault(sentence.sent_id or sentence.text, set()).add(user)
    return by_user if any(len(users) > 1 for users in users_by_sentence.values()) else {}
