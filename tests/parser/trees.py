"""Random trees for property tests."""

from hypothesis import strategies as st


@st.composite
def draw_trees(draw, max_words=9):
    """Heads of any tree with one root, crossing or not."""
    order = draw(st.permutations(range(1, draw(st.integers(1, max_words)) + 1)))
    heads = [0] * len(order)
    for index, word in enumerate(order[1:], 1):
        heads[word - 1] = order[draw(st.integers(0, index - 1))]
    return heads
