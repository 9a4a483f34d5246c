"""Read PROIEL XML, the format of the PROIEL, TOROT and ISWOC treebanks.

An empty token becomes an empty node. DEPS holds the source graph exactly, with its secondary
edges; in the basic tree a dependent of an empty token has its nearest overt ancestor as head.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from annotator.formats import building
from annotator.formats.options import ImportOptions
from annotator.formats.positional_tags import decode_morphology
from annotator.formats.report import ImportReport
from annotator.formats.source import Source, get_xml_root
from annotator.treebank import enhanced
from annotator.treebank.sentence import Row, Sentence

_COLUMN_ATTRIBUTES = ("form", "lemma", "part-of-speech", "head-id", "relation")
_MISC_KEYS = {
    "id": "TokenId",
    "citation-part": "Ref",
    "presentation-before": "PunctBefore",
    "presentation-after": "PunctAfter",
    "empty-token-sort": "EmptyToken",
}


def detect_format(prefix: str) -> bool:
    return get_xml_root(prefix) == "proiel"


def read_sentences(
    source: Source, options: ImportOptions, report: ImportReport
) -> Iterator[Sentence]:
    document = division = None
    for number, (element, ancestors) in enumerate(source.iter_xml({"sentence"}), 1):
        tokens = element.findall("token")
        if not any(map(_is_overt, tokens)):
            report.omitted["sentences without words"] += 1
            continue
        known_tags = ("sentence", "token", "slash")
        report.omitted.update(
            f"<{e.tag}> elements" for e in element.iter() if e.tag not in known_tags
        )
        containers = {each.tag: each for each in ancestors}
        boundaries, comments = [], []
        if (container := containers.get("source")) is not None and container is not document:
            document = container
            boundaries.append(building.format_newdoc(document.get("id", "")))
            boundaries += [
                f"# meta::{each.tag} = {text}"
                for each in document
                if each.tag != "div" and (text := building.clean_text(each.text))
            ]
        if (container := containers.get("div")) is not None and container is not division:
            division = container
            boundaries.append("# newpar")
            comments.append(("newpar_title", division.findtext("title")))
        sent_id = element.get("id") or str(number)
        comments += [(name, value) for name, value in element.attrib.items() if name != "id"]
        text = "".join(
            token.get(name, "")
            for token in tokens
            for name in ("presentation-before", "form", "presentation-after")
        )
        rows = _build_rows(tokens, sent_id, report)
        yield building.build_sentence(rows, sent_id, comments, text, boundaries)


def _is_overt(token: Element) -> bool:
    return bool(token.get("form", "").strip())


def _build_rows(tokens: list[Element], sent_id: str, report: ImportReport) -> list[Row]:
    node_ids = []
    word_count = empty_count = 0
    for token in tokens:
        word_count, empty_count = (
            (word_count + 1, 0) if _is_overt(token) else (word_count, empty_count + 1)
        )
        node_ids.append(f"{word_count}.{empty_count}" if empty_count else str(word_count))
    by_source_id = {t.get("id"): (t, node_id) for t, node_id in zip(tokens, node_ids, strict=True)}
    by_source_id.pop(None, None)
    has_spacing = any("presentation-after" in token.attrib for token in tokens)
    rows = []
    for token, node_id in zip(tokens, node_ids, strict=True):
        items = {}
        for name, value in token.attrib.items():
            if name not in _COLUMN_ATTRIBUTES and value.strip():
                key = _MISC_KEYS.get(name) or building.to_misc_key(name)
                items[key], report.kept[name] = value, key
        if _is_overt(token) and has_spacing and not token.get("presentation-after"):
            items["SpaceAfter"] = "No" if node_id != str(word_count) else ""
        links = [(token.get("head-id"), token.get("relation"))]
        links += [(slash.get("target-id"), slash.get("relation")) for slash in token.iter("slash")]
        report.counts["empty token"] += not _is_overt(token)
        report.counts["secondary edge"] += len(links) - 1
        if any(target and target not in by_source_id for target, _ in links):
            report.add_problem("an edge to a token outside the sentence, left out", sent_id)
        row = Row(
            node_id,
            building.clean_cell(token.get("form")),
            building.clean_cell(token.get("lemma")),
            xpos=building.clean_label(token.get("part-of-speech")),
            feats=decode_morphology(token.get("morphology", "")),
            misc=building.format_misc(items),
        )
        head_id, relation = links[0]
        if (relation or head_id) and (not head_id or head_id in by_source_id):
            if row.is_word:
                head = _find_overt_head(token, by_source_id)
                row = row._replace(head=head, deprel=building.clean_label(relation))
            head = by_source_id[head_id][1] if head_id else "0"
            edge = enhanced.Edge(head, node_id, building.clean_label(relation or "dep"))
            row = enhanced.with_edges(row, [edge])
        rows.append(row)
    # A slash points from the token that carries it to its argument, which is the dependent.
    indices = {row.id: index for index, row in enumerate(rows)}
    for token, node_id in zip(tokens, node_ids, strict=True):
        for slash in token.iter("slash"):
            if target := by_source_id.get(slash.get("target-id")):
                row = rows[indices[target[1]]]
                label = building.clean_label(slash.get("relation") or "dep")
                edges = [*enhanced.get_incoming_edges(row), enhanced.Edge(node_id, row.id, label)]
                rows[indices[row.id]] = enhanced.with_edges(row, edges)
    return rows


def _find_overt_head(token: Element, by_source_id: dict[str | None, tuple[Element, str]]) -> str:
    for _ in by_source_id:  # The bound ends a cycle of empty tokens.
        if token.get("head-id") not in by_source_id:
            break
        token, node_id = by_source_id[token.get("head-id")]
        if _is_overt(token):
            return node_id
    return "0"
