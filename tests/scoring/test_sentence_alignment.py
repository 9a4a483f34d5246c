import random
from operator import attrgetter

from annotator.scoring.annotation import SentenceIdentity
from annotator.scoring.sentence_alignment import align_sentences


def parse_identities(text):
    """Sentences as `text` or `text:id`."""
    return [
        SentenceIdentity(item.partition(":")[0], item.partition(":")[2] or None)
        for item in text.split()
    ]


def align_indices(left, right):
    return [
        (list(a), list(b))
        for a, b, _ in align_sentences(parse_identities(left), parse_identities(right)).segments
    ]


def test_partial_overlap_in_another_order_without_ids():
    assert align_indices("one two three", "four three one") == [([0], [2]), ([2], [1])]


def test_equal_ids_do_not_align_different_texts():
    assert align_indices("one:1 two:2 three:3", "three:1 one:2") == [([0], [1]), ([2], [0])]


def test_ids_disambiguate_equal_texts():
    assert align_indices("thanks:1 one:2 thanks:3", "thanks:3 one:2") == [([1], [1]), ([2], [0])]
    assert align_indices("one:1 thanks:2 two:3 six:4", "one:1 two:3 thanks:9") == [
        ([0], [0]),
        ([2], [1]),
    ]


def test_a_changed_id_between_the_same_neighbours_is_the_same_sentence():
    assert len(align_indices("one:1 two:2 six:3 ten:4", "one:1 two:x six:3")) == 3


def test_neighbors_disambiguate_equal_texts_without_ids():
    assert align_indices("thanks one thanks two", "nine one thanks") == [([1], [1]), ([2], [2])]


def test_other_sentence_boundaries_in_a_partial_overlap():
    left, right = "first abc defghijklmnopq rs last", "last other abcdefghijklmno pqrs"
    assert align_indices(left, right) == [([1, 2, 3], [2, 3]), ([4], [0])]


def test_text_variant_is_found_by_id_or_position():
    assert align_sentences(
        parse_identities("one:1 two:2"), parse_identities("ten:2 one:1")
    ).mismatches == [(1, 0)]
    assert align_sentences(
        parse_identities("one countwhales six"), parse_identities("one countwhalez six")
    ).mismatches == [(1, 1)]
    assert (
        align_sentences(
            parse_identities("one countwhales six"), parse_identities("one somethingelse six")
        ).mismatches
        == []
    )


def test_similar_texts_are_aligned_unless_their_ids_differ():
    assert align_indices("one countwhales", "one countwales") == [([0], [0]), ([1], [1])]
    assert align_indices("one:1 igothere:2", "one:1 wegothere:3") == [([0], [0])]


def test_segments_have_equal_text_and_are_disjoint():
    rng = random.Random(1)
    for _ in range(500):
        left, right = (
            [
                SentenceIdentity(
                    "".join(rng.choices("ab", k=rng.randint(0, 3))), rng.choice([None, *"123"])
                )
                for _ in range(rng.randint(0, 8))
            ]
            for _ in range(2)
        )
        segments = align_sentences(left, right).segments
        for left_range, right_range, _ in filter(attrgetter("has_equal_text"), segments):
            assert (
                "".join(left[i].text for i in left_range)
                == "".join(right[j].text for j in right_range)
                != ""
            )
        for used in ([position for each in segments for position in each[n]] for n in (0, 1)):
            assert len(used) == len(set(used))
