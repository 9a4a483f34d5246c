import itertools
import unicodedata

import pytest

from annotator.runtime.errors import InputError
from annotator.runtime.tasks import TaskContext
from annotator.search import expressions
from annotator.search.index import SearchIndex
from annotator.search.lexer import PatternError
from annotator.search.query import count_matches, find_matches, parse_query
from annotator.search.snippets import build_snippet
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Row, Sentence
from tests.search.examples import HEARING, WHALES, make_sentence


def find_forms(text, sentences=(WHALES, HEARING), **options):
    results = find_matches(parse_query(text, **options), SearchIndex(sentences))
    return [" ".join(match.sentence.forms[w - 1] for w in match.words) for match in results]


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("pattern { V -[nsubj]-> S }", ["Scientists count"]),
        ("pattern { V -[1=nsubj]-> S }", ["Scientists count", "hearing scheduled"]),
        ("pattern { V -[nsubj:pass]-> S }", ["hearing scheduled"]),
        ("V -[2=pass]-> S; S [upos=AUX]", ["is scheduled"]),
        ('pattern { V -[re".*subj.*"]-> S } without { S [Number=Plur] }', ["hearing scheduled"]),
        ("pattern { V [upos=VERB, Tense<>Fut] }", ["count"]),
        ("pattern { * -[root]-> V }", ["count", "scheduled"]),
        (r'pattern { X [form=re"\(fr\|sp\).*"] }', ["from", "space"]),
        ("pattern { X [form=/(fr|sp).*/] }", ["from", "space"]),
        ('pattern { X [form=re"whale"] }', []),
        ("pattern { X [form=/SCI.*/i] }", ["Scientists"]),
        ("pattern { X [upos=ADP] } global { is_not_projective }", ["on"]),
        ("global { is_projective; is_tree } pattern { X [upos=ADP] }", ["from"]),
        ('pattern { X [upos=ADP]; meta.sent_id = "hearing" }', ["on"]),
        (
            'pattern { X [upos=ADP] } global { sent_id <> "hearing"|"x"; text = re".*count.*" }',
            ["from"],
        ),
        ("pattern { e: H -[nmod]-> D; X << e; X [upos=AUX] }", ["hearing is whales"]),
        ("pattern { e: A -[obj]-> B; f: A -> C; e << f; C [upos=NOUN] }", ["count whales space"]),
        (
            "pattern { e: A -[nsubj]-> B; f: C -[case]-> D; e <> f }",
            ["Scientists count from space"],
        ),
        (
            "pattern { X [Number=Plur]; Y [Number=Plur]; X.__id__ < Y.__id__ }",
            ["Scientists whales"],
        ),
        ("pattern {\n X [upos=DET] % a comment\n Y > X\n}", ["A hearing"]),
    ],
)
def test_requests(request_text, expected):
    assert find_forms(request_text) == expected


def test_a_global_request_matches_whole_sentences():
    results = find_matches(
        parse_query("global { is_not_projective }"), SearchIndex([WHALES, HEARING])
    )
    assert [(match.index, match.words) for match in results] == [(1, ())]


def test_misc_layered_features_enhanced_edges_and_extra_columns():
    marked = cell_edits.set_cells(
        WHALES,
        {(1, "misc"): "Gloss=wise", (3, "feats"): "Number[psor]=Sing", (5, "deps"): "2:obl:from"},
    )
    assert find_forms("X [Gloss=wise]", [marked]) == ["Scientists"]
    assert find_forms("e: H -> X; e.projective = no") == ["hearing whales"]
    assert find_forms("X [Number__psor=Sing]", [marked]) == ["whales"]
    assert find_forms("X -[E:obl:from]-> Y", [marked]) == ["count space"]
    plus = Sentence("# global.columns = ID FORM PARSEME:MWE\n1\tgive\t1:VPC\n2\tit\t_\n")
    assert find_forms('X [parseme_mwe="1:VPC"]', [plus]) == ["give"]


@pytest.mark.parametrize(
    ("text", "excerpt", "cause"),
    [
        ("pattern { X [upos=VERB }", "}", "expected “,” or “]”"),
        ("pattern { X []; X.lemma = Z.lemma }", "Z", "no node or edge is called Z"),
        ("pattern { X -[obj]- Y }", "-", "in quotes"),
        ("pattern { X [form=/(/] }", "/(/", "bad regular expression"),
        ('pattern { X [form="a] }', '"', "never closed"),
        ("global { is_round }", "is_round", "is_projective"),
        ("pattern { X []; Y []; X >< Y }", "X", "two named edges"),
        ("pattern { X [] } whithout { Y [] }", "whithout", "expected “pattern”"),
        ("pattern { X [] } with { Y [] } without { Y.form = a }", "Y", "no node or edge"),
        ("pattern { X []", "", "expected"),
    ],
)
def test_a_syntax_error_has_its_location(text, excerpt, cause):
    with pytest.raises(PatternError, match=cause) as caught:
        parse_query(text)
    assert text[caught.value.start : caught.value.stop] == excerpt


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("typed", ["NFC", "NFD"])
def test_accents_match_however_they_are_composed(form, typed):
    cafe = make_sentence(unicodedata.normalize(form, "un/DET/2/det café/NOUN/0/root"))
    word = unicodedata.normalize(typed, "café")
    for text in (word, f'X [form="{word}"]', f'X [form=re"{word}s?"]', f"X [form={word}]"):
        assert len(find_forms(text, [cafe])) == 1


def test_text_is_found_as_written_and_as_split():
    rows = [Row("1", "I"), Row("2-3", "don't"), Row("2", "do"), Row("3", "n't"), Row("4", "(x)")]
    short = Sentence.from_rows(rows)
    assert find_forms("don't", [short]) == find_forms("do n't", [short]) == ["do n't"]
    assert find_forms("n't (x", [short]) == ["n't (x)"]
    assert find_forms("WHALES FROM", ignore_case=True) == ["whales from"]
    assert find_forms(r"\bs\w+e\b", mode="regex") == ["space"]
    assert build_snippet(short, {3}) == [("I do", False), ("n't", True), (" (x)", False)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["e.label"], {"nsubj": 1, "nsubj:pass": 1, "obj": 1, "obl": 1}),
        (["e.2"], {"__undefined__": 3, "pass": 1}),
        (["V.Tense/upos"], {"Pres": 3, "VERB": 1}),
        (["V#N"], {"N << V": 2, "V << N": 2}),
        (
            ["N <-> V", "N.Number"],
            {"-nsubj Plur": 1, "-nsubj:pass Sing": 1, "-obj Plur": 1, "-obl Sing": 1},
        ),
        (["whether { N -[case]-> C }"], {"No": 3, "Yes": 1}),
        (["e.length[gap=2]"], {"[0, 2[": 2, "[2, 4[": 2}),
        (["meta.sent_id"], {"whales": 3, "hearing": 1}),
    ],
)
def test_clustering(keys, expected):
    query = parse_query("pattern { e: V -> N; V [upos=VERB]; N [upos=NOUN] }")
    results = find_matches(query, SearchIndex([WHALES, HEARING]), keys)
    assert {" ".join(group): size for group, size in results.groups()} == expected
    for group, size in results.groups():
        assert [match.group for match in results.select_group(group)] == [group] * size


def test_a_request_that_would_never_end_can_be_cancelled():
    calls = itertools.count()

    def check_cancelled():
        if next(calls) > 200:
            raise KeyboardInterrupt

    endless = parse_query("pattern { A []; B []; C []; D []; E []; F []; G []; H [] }")
    with pytest.raises(KeyboardInterrupt):
        count_matches(
            endless,
            SearchIndex([Sentence.from_forms("a" * 100)]),
            TaskContext(checkpoint=check_cancelled),
        )


def test_an_expression_that_would_never_end_is_refused(monkeypatch):
    monkeypatch.setattr(expressions, "TIMEOUT_SECONDS", 0.02)
    with pytest.raises(InputError, match="timeout"):
        find_forms("X [form=/(a|aa)+(a|aa)+b/]", [Sentence.from_forms(["a" * 200 + "!b"])])
