import pytest

from annotator.runtime.errors import InputError
from annotator.search import strategies
from annotator.search.index import SearchIndex
from annotator.search.rewriting import rewrite_sentence, rewrite_sentences
from annotator.search.rule_parser import parse_rules
from annotator.treebank.edits import cell_edits
from tests.search.examples import GAPPING, HEARING, WHALES, make_sentence

TWO_ARCS = make_sentence("a/X/0/root b/X/1/L c/X/1/L")
PACKAGES = """
package p {
  rule one { pattern { e: X -[L]-> Y } commands { e.label = L1 } }
  rule two { pattern { e: X -[L1]-> Y } commands { e.label = L11 } }
  package inner { rule three { pattern { e: X -[L11]-> Y } commands { e.label = deep } } }
  strat all { Seq (Onf (p), Onf (inner)) }
}
rule never { pattern { X [upos=NONE] } commands { X.upos = A } }
"""
# A conversion in SUD's style: temporary node and edge features, and two heads in between.
PROMOTE_ADPOSITIONS = """
rule mark { pattern { e: N -[case]-> P } commands { e.rev = y; N.seen = y } }
rule link { pattern { N -[1=case, rev=y]-> P; e: H -> N; H [!seen] }
  without { H -> P } commands { add_edge f: H -> P; f.label = e.label } }
rule flip { pattern { e: N -[rev=y]-> P; f: H -> N; H -> P }
  commands { del_edge e; del_edge f; add_edge P -[1=comp, 2=obj]-> N; del_feat N.seen } }
strat main { Seq (Onf (mark), Onf (link), Onf (flip), ) }
"""


def apply_rules(text, sentence=WHALES, strategy=None):
    return rewrite_sentence(parse_rules(text, strategy), sentence)


@pytest.mark.parametrize(
    ("strategy", "labels"),
    [
        ("Pick(p.one)", "L1 L"),
        ("Onf(p.one)", "L1 L1"),
        ("Onf(p)", "L11 L11"),
        ("Iter(p)", "L11 L11"),
        ("p.all", "deep deep"),
        ("Seq(Pick(p), Try(never), Pick(p.two))", "L11 L"),
        ("Seq(Pick(p), never)", "L L"),
        ("If(never, Empty, Onf(p.one))", "L1 L1"),
        ("If(p.one, Empty, Onf(p))", "L L"),
        ("Pick(Alt(never, p.one))", "L1 L"),
        ("Pick(Seq(Alt(Empty, p.one), p.two))", "L11 L"),
        ("Onf(Try(p.one))", "L1 L1"),
    ],
)
def test_strategy_operators(strategy, labels):
    result = apply_rules(PACKAGES, TWO_ARCS, strategy)
    assert result.error_message is None
    assert [word.deprel for word in result.after.words[1:]] == labels.split()


def test_a_strategy_with_several_results_is_refused():
    assert "gives 2 graphs" in apply_rules(PACKAGES, TWO_ARCS, "p.one").error_message


def test_intermediate_graphs_need_not_be_trees():
    results = list(
        rewrite_sentences(parse_rules(PROMOTE_ADPOSITIONS), SearchIndex([WHALES, HEARING] * 20))
    )
    assert len(results) == 40
    for result in results[::2]:
        arcs = [(word.head, word.deprel, word.misc) for word in result.after.words[3:5]]
        assert arcs == [("2", "obl", "_"), ("4", "comp:obj", "_")]
    assert results[1].after.heads == (2, 4, 4, 0, 2, 5)


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ('X.lemma = X.lemma + "x"', "exceeded 50 rule applications on sentence whales"),
        ("X.xpos = X.lemma; X.lemma = X.upos; X.upos = X.xpos", "loops on sentence whales"),
    ],
)
def test_a_strategy_that_does_not_terminate_aborts_the_rewrite(commands, cause, monkeypatch):
    monkeypatch.setattr(strategies, "MAX_STEP_COUNT", 50)
    with pytest.raises(InputError, match=f"{cause}, last at rule 'r'"):
        apply_rules(
            f"rule r {{ pattern {{ X [Tense] }} commands {{ {commands} }} }}", WHALES, "Onf(r)"
        )


def test_a_value_that_doubles_is_refused():
    rule = "rule r { pattern { X [Tense] } commands { X.lemma = X.lemma + X.lemma } }"
    assert "10,000 characters" in apply_rules(rule, WHALES, "Onf(r)").error_message


def test_files_are_imported_and_included_with_their_lexicons(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "nouns.lex").write_bytes(b"\xef\xbb\xbfnoun\tGender\r\nspace\tNeut\r\n")
    (tmp_path / "lib" / "gender.grs").write_text(
        'rule set (lex from "nouns.lex") { pattern { N [lemma=lex.noun, !Gender] }'
        " commands { N.Gender = lex.Gender } }"
    )
    (tmp_path / "main.grs").write_text('import "lib/gender.grs"\nstrat main { Onf(gender.set) }')
    system = parse_rules('include "main.grs"', directory=tmp_path)
    assert rewrite_sentence(system, WHALES).after.words[4].feats == "Gender=Neut|Number=Sing"
    (tmp_path / "main.grs").write_text('include "main.grs"')
    with pytest.raises(InputError, match="nested"):
        parse_rules('include "main.grs"', directory=tmp_path)


def test_each_rule_has_its_own_inline_lexicon():
    rule = "rule {} {{ pattern {{ X [form=lex.form] }} commands {{ X.xpos = lex.tag }} }}\n"
    rule += "#BEGIN lex\nform\ttag\n{}\n#END\n"
    text = rule.format("a", "count\tV") + rule.format("b", "space\tN")
    assert [word.xpos for word in apply_rules(text).after.words] == ["_", "V", "_", "_", "N", "_"]
    assert "2 values of tag" in apply_rules(rule.format("a", "count\tV\ncount\tN")).error_message


def test_morphemes_are_merged_with_del_node():
    sentence = make_sentence("the/DET/2/det dog/NOUN/4/nsubj -s/X/2/suffix bark/VERB/0/root")
    sentence = cell_edits.set_cells(sentence, {(2, "misc"): "Gloss=dog", (3, "misc"): "Gloss=PL"})
    rule = """pattern { N -[suffix]-> S } commands {
        N.form = N.form + S.form[1:]; N.wordform = N.wordform + S.wordform[1:];
        append_feats "-" S ==> N; del_node S }"""
    after = apply_rules(rule, sentence).after
    assert (after.text, after.heads) == ("the dogs bark", (2, 3, 0))
    assert after.words[1].misc == "Gloss=dog-PL"


def test_add_node_inserts_a_word():
    rule = "pattern { N [form=whales] } commands { add_node D :< N; D.form = the; D.upos = DET; "
    result = apply_rules(rule + "add_edge N -[det]-> D }")
    assert result.after.text == "Scientists count the whales from space ."
    assert (result.after.heads, result.after.words[2].upos) == ((2, 0, 4, 2, 6, 2, 2), "DET")
    assert result.steps[0].description == "the: added"
    assert "would have no head" in apply_rules(rule + "}").error_message


def test_unorder_and_insert_move_a_word():
    rule = "pattern { N -[case]-> P } commands { unorder P; insert P :> N }"
    after = apply_rules(rule).after
    assert (after.forms[3:5], after.heads) == (("space", "from"), (2, 0, 2, 2, 4, 2))
    assert after.words[4][1:4] == ("from", "from", "ADP")


def test_the_enhanced_graph_and_its_empty_nodes_are_rewritten():
    relabel = "pattern { e: V -[E:obj]-> O; V [wordform=__EMPTY__] } commands { e.1 = iobj }"
    assert apply_rules(relabel, GAPPING).after.words[5].deps == "5.1:iobj"
    strip = """rule edges { pattern { e: X -[enhanced=yes]-> Y } commands { del_edge e } }
        rule nodes { pattern { X [wordform="__EMPTY__"] } commands { del_node X } }"""
    after = apply_rules(strip, GAPPING).after
    assert (after.rows, after.heads) == (after.words, GAPPING.heads)
    assert {word.deps for word in after.words} == {"_"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PACKAGES + "strat a { p } strat b { p }", "select one of a, b"),
        ("strat main { Onf(missing) }", "no rule, package or strategy is called missing"),
        ("strat main { Seq(main) }", "recursive strategy main is not supported"),
        ("strat main { If(Empty) }", "expected 3 operands, got 1"),
        (PACKAGES + "strat never { p }", "declared twice"),
        ("features { upos: N }", "not supported"),
        ("% only a comment", "at least one rule"),
    ],
)
def test_invalid_systems_are_refused_by_name(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_rules(text)
