from hypothesis import given
from hypothesis import strategies as st

from annotator.editor.document.patches import apply_patches, compute_patches, compute_single_edit
from tests.editor.helpers import join_ids, make_sentences

# A long common run in the middle takes the comparison through its large strides.
SIDES = st.tuples(st.text("abcd", max_size=6), st.text("abcd", max_size=6))


@given(SIDES, st.sampled_from([0, 127, 300]), SIDES)
def test_patches_turn_one_list_into_the_other(heads, run, tails):
    old, new = (
        make_sentences(head + "m" * run + tail) for head, tail in zip(heads, tails, strict=True)
    )
    for compare in (compute_patches, compute_single_edit):
        result, patches = list(old), compare(old, new)
        apply_patches(result, patches)
        assert result == new
        assert bool(patches) == (old != new)


def test_distant_changes_give_separate_patches():
    patches = compute_patches(make_sentences("abcdefgh"), make_sentences("axbcdeYg"))
    assert [(p.start, join_ids(p.old), join_ids(p.new)) for p in patches] == [
        (7, "h", ""),
        (5, "f", "Y"),
        (1, "", "x"),
    ]
