"""Grew requests on EWT train, beside the same queries written by hand for Udapi.

Both sides have the file open. Their counts must agree.

    python -m benchmarks.search
"""

from functools import partial

import udapi

from annotator.formats.conllu.reader import read_file
from annotator.search.index import SearchIndex
from annotator.search.query import find_matches, parse_query
from benchmarks.common import describe_hardware, get_treebank_path, measure_cpu_seconds, print_table


def find_subject_and_object(document):
    return [
        (verb, subject, thing)
        for verb in document.nodes
        if verb.upos == "VERB"
        for subject in verb.children
        if subject.udeprel == "nsubj"
        for thing in verb.children
        if thing.deprel == "obj"
    ]


def find_subjectless_verbs(document):
    return [
        verb
        for verb in document.nodes
        if verb.upos == "VERB" and not any(child.udeprel == "nsubj" for child in verb.children)
    ]


def find_postnominal_adjectives(document):
    return [n for n in document.nodes if n.deprel == "amod" and n.parent.precedes(n)]


def find_number_disagreement(document):
    return [
        node
        for node in document.nodes
        if node.deprel == "det" and "" != node.feats["Number"] != node.parent.feats["Number"] != ""
    ]


def find_adjacent_words(document):
    return [
        node
        for node in document.nodes
        if node.lemma == "of" and node.next_node and node.next_node.upos == "DET"
    ]


def find_suffix(document):
    return [n for n in document.nodes if n.upos == "NOUN" and n.form.endswith("ing")]


def find_nonprojective_trees(document):
    return [t for t in document.trees if any(n.is_nonprojective() for n in t.descendants)]


QUERIES = {
    "pattern { V [upos=VERB]; V -[1=nsubj]-> S; V -[obj]-> O }": find_subject_and_object,
    "pattern { V [upos=VERB] } without { V -[1=nsubj]-> S }": find_subjectless_verbs,
    "pattern { N -[amod]-> A; N << A }": find_postnominal_adjectives,
    "pattern { N -[det]-> D; N.Number <> D.Number }": find_number_disagreement,
    "pattern { P [lemma=of]; D [upos=DET]; P < D }": find_adjacent_words,
    'pattern { N [upos=NOUN, form=re".*ing"] }': find_suffix,
    "global { is_not_projective }": find_nonprojective_trees,
}


def main() -> None:
    path = get_treebank_path("en_ewt-ud-train")
    opened = {}

    def open_ours():
        opened["corpus"] = SearchIndex(read_file(path).sentences)
        list(opened["corpus"].iter_shards())

    def run_query(text):
        return find_matches(parse_query(text), opened["corpus"])

    def format_row(name, matches, first, again, theirs):
        times = (f"{seconds * 1000:,.0f}" for seconds in (first, again, theirs))
        return [name, matches, *times, f"{theirs / first:.1f}x"]

    indexing = measure_cpu_seconds(open_ours)
    loading = measure_cpu_seconds(lambda: opened.update(document=udapi.Document(str(path))))
    rows = [format_row("open and index", "", indexing, indexing, loading)]
    for text, by_hand in QUERIES.items():
        first, again = (
            measure_cpu_seconds(partial(run_query, text)),
            measure_cpu_seconds(partial(run_query, text), 3),
        )
        theirs = measure_cpu_seconds(partial(by_hand, opened["document"]), 3)
        matches = len(run_query(text))
        assert matches == len(by_hand(opened["document"])), text
        rows.append(format_row(f"`{text}`", f"{matches:,}", first, again, theirs))
    headings = ["request", "matches", "first run, ms", "again, ms", "Udapi, ms", "Udapi / first"]
    print_table(headings, rows)
    print(describe_hardware())


if __name__ == "__main__":
    main()
