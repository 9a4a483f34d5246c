import pytest

from annotator.search.changes import describe_change
from annotator.search.index import SearchIndex
from annotator.search.lexer import PatternError
from annotator.search.rewriting import rewrite_sentence, rewrite_sentences
from annotator.search.rule_parser import parse_rules
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.search.examples import HEARING, WHALES, make_sentence

REATTACH = """pattern { V -[obj]-> O; e: V -[obl]-> N }
commands { del_edge e; add_edge O -[nmod]-> N }"""


def apply_rule(rule, start=WHALES, **options):
    return rewrite_sentence(parse_rules(rule), start, **options)


@pytest.mark.parametrize(
    ("rule", "change"),
    [
        ("pattern { X [upos=VERB] } commands { X.Mood = Ind }", "count: +Mood=Ind"),
        ("pattern { X [Tense] } commands { del_feat X.Tense }", "count: -Tense=Pres"),
        (
            "pattern { X [form=whales] } commands { X.lemma = X.form[:-1] }",
            "whales: lemma whales → whale",
        ),
        (
            'pattern { e: X -[obl]-> Y; Y -> C } commands { e.2 = C.lemma + "x" }',
            "space: obl → obl:fromx",
        ),
        ("pattern { e: X -[obj]-> Y } commands { e.label = iobj }", "whales: obj → iobj"),
        (REATTACH, "space: head count → whales, obl → nmod"),
        (
            "pattern { V -[obj]-> O } commands { shift_out V =[obl]=> O }",
            "space: head count → whales",
        ),
        (
            "pattern { V -[obj]-> O; e: V -[obl]-> N } "
            "commands { add_edge e2: O -> N; e2.label = e.label; del_edge V -[obl]-> N }",
            "space: head count → whales",
        ),
        (
            "pattern { e: N -[case]-> P } "
            "commands { del_edge e; shift_in N ==> P; add_edge P -[comp:obj]-> N }",
            "from: head space → count, case → obl; space: head count → from, obl → comp:obj",
        ),
        ("pattern { V -[obj]-> O } commands { append_feats V ==> O }", "whales: +Tense=Pres"),
        ('global { is_tree } commands { meta.genre = "news" }', "# genre = news"),
        (
            "rule a { pattern { X [Tense] } commands { X.upos = AUX } } "
            "rule b { pattern { X [upos=AUX] } commands { X.xpos = MD } }",
            "count: VERB → AUX, xpos _ → MD",
        ),
    ],
)
def test_commands(rule, change):
    assert describe_change(WHALES, apply_rule(rule).after) == change


def test_features_go_to_their_column_in_ud_order():
    rule = "pattern { X [form=space] } commands { X.NumType=Card; X.Case=Acc; X.Gloss=sky }"
    word = apply_rule(rule).after.words[4]
    assert (word.feats, word.misc) == ("Case=Acc|Number=Sing|NumType=Card", "Gloss=sky")


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        ("del_edge e", "“space”) would have no head"),
        ("add_edge O -[nmod]-> N", "“space”) would have 2 heads"),
        ("del_edge e; add_edge P -[dep]-> N", "a cycle through words 4, 5"),
        ("del_edge e; add_edge R -[root]-> N", "several roots"),
        ("N.Case = V.Case", "V.Case is not defined"),
    ],
)
def test_a_rewrite_that_would_break_the_tree_is_refused(commands, reason):
    pattern = "pattern { R -> V; V -[obj]-> O; e: V -[obl]-> N; N -> P }"
    result = apply_rule(f"{pattern} commands {{ O.upos = X; {commands} }}")
    assert reason in result.error_message
    assert result.after == WHALES


def test_a_broken_tree_can_still_be_rewritten_and_fixed():
    broken = make_sentence("a/X/0/root b/X/0/root c/X/0/root")
    rule = "pattern { R -> A; e: R -> B; A [form=a]; B [form=b] }"
    rule += " commands { del_edge e; add_edge A -[dep]-> B }"
    assert apply_rule(rule, broken).after.heads == (0, 1, 0)


def test_a_match_that_an_earlier_one_took_away_is_left():
    twice = make_sentence("a/X/3/obj b/X/3/obj c/VERB/0/root")
    rule = "pattern { e: V -[obj]-> A; V -[obj]-> B } commands { e.label = iobj }"
    assert [word.deprel for word in apply_rule(rule, twice).after.words] == ["iobj", "obj", "root"]


def test_matches_can_be_left_out():
    rule = "pattern { X [upos=NOUN] } commands { X.upos = PROPN }"
    selected = {step.location for step in apply_rule(rule).steps[::2]}
    tags = [word.upos for word in apply_rule(rule, selected=selected).after.words]
    assert tags == ["PROPN", "VERB", "NOUN", "ADP", "PROPN", "PUNCT"]


def test_only_changed_sentences_are_reported():
    rules = parse_rules("pattern { X [form=whales] } commands { X.deprel = obj }")
    assert [each.index for each in rewrite_sentences(rules, SearchIndex([WHALES, HEARING]))] == [1]


def test_a_rewrite_pins_and_carries_the_enhanced_edge():
    deps = {(n, "deps"): f"{w.head}:{w.deprel}" for n, w in enumerate(WHALES.words, 1)}
    parsed = provenance.treat_as_parser_output(cell_edits.set_cells(WHALES, deps), "other")
    after = apply_rule(REATTACH, parsed).after
    assert provenance.get_pins(after)[4] >= {"head", "deprel"}
    assert (provenance.get_status(after), after.words[4].deps) == ("draft", "3:nmod")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("pattern { X [] }", "expected “commands”"),
        ("pattern { X [] } commands { Y.upos = X }", "no node called Y"),
        ("pattern { X [] } commands { del_edge e }", "no edge called e"),
        ("pattern { X [] } commands { add_node X }", "already bound"),
        ("pattern { e: X -> Y } commands { e.label = f.label }", "no node called f"),
    ],
)
def test_syntax_errors(rule, cause):
    with pytest.raises(PatternError, match=cause):
        parse_rules(rule)
