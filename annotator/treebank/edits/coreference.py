"""Keep the coreference brackets in MISC (`Entity`, `Bridge`, `SplitAnte`) on their words.

The brackets of a sentence are parsed into mentions, the mentions are mapped to the edited rows,
and the brackets are written again. The notation is that of CorefUD and of GUM.
"""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from annotator.treebank import fields
from annotator.treebank.sentence import Row

LINK_KEYS = ("Bridge", "SplitAnte")
KEYS = ("Entity", *LINK_KEYS)
DISPLACED_KEY = "MergedEntity"
"""Stores a mention whose span an edit made equal to another's, which `Entity` does not allow."""

_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_PART_SUFFIX = re.compile(r"\[([0-9]{1,4})/([0-9]{1,4})\]")
_WORD_INDICES = re.compile(r"[0-9]{1,6}(?:,[0-9]{1,6})*")
_LINK_TARGET = re.compile(r"<([^:]+)")


@dataclass
class _Mention:
    attributes: list[str]
    """The fields of the opening bracket, without a `[1/2]` suffix; empty if it has none."""
    parts: list[tuple[int, int]]
    """The first and last node index of each contiguous part."""
    closing_label: str | None = None
    """None for a mention that is not closed in this sentence."""
    heads: list[int] = field(default_factory=list)
    """The node indices that its head (CorefUD) or minimal span (GUM) attribute refers to."""
    links: list[tuple[str, str]] = field(default_factory=list)

    @property
    def nodes(self) -> list[int]:
        return [index for first, last in self.parts for index in range(first, last + 1)]

    @property
    def head_field(self) -> int | None:
        # `# global.Entity` is on another sentence, so the field is recognized by its value.
        matches = (bool(_WORD_INDICES.fullmatch(value)) for value in self.attributes[2:])
        return next((index for index, is_match in enumerate(matches, 2) if is_match), None)

    @property
    def is_balanced(self) -> bool:
        return bool(self.attributes) and self.closing_label is not None


def remap_mentions(
    old_rows: Sequence[Row],
    rows: Sequence[Row],
    successors: Mapping[str, Sequence[str]],
    excluded_ids: Container[str] = (),
) -> list[Row]:
    """Return `rows`, an edited copy of `old_rows`, with brackets around the same words.

    `successors` maps the ID of each node of `old_rows` to the IDs that represent it in `rows`.
    A mention without a remaining word is dropped. So is one whose head is in `excluded_ids`, the
    other half of a split sentence.
    """
    old_nodes = [row for row in old_rows if not row.is_range]
    if not any("Entity=" in node.misc for node in old_nodes):
        return list(rows)
    nodes = [row for row in rows if not row.is_range]
    index_by_id = {node.id: index for index, node in enumerate(nodes)}
    targets = [
        [index_by_id[node_id] for node_id in successors[node.id] if node_id in index_by_id]
        for node in old_nodes
    ]
    mentions = [
        mention
        for mention in _parse_mentions(old_nodes)
        if old_nodes[_get_head(mention, old_nodes)].id not in excluded_ids
        and _move_mention(mention, targets, nodes)
    ]
    items = _format_mentions(mentions)
    updated = {node.id: _with_items(node, items[index]) for index, node in enumerate(nodes)}
    return [updated.get(row.id, row) for row in rows]


def _parse_mentions(nodes: Sequence[Row]) -> list[_Mention]:
    mentions: list[_Mention] = []
    open_mentions: list[_Mention] = []
    discontinuous: dict[str, _Mention] = {}
    for index, node in enumerate(nodes):
        starting = []
        for opening, is_single, closing in _BRACKET.findall(_get_item(node, "Entity")):
            if opening:
                part = _PART_SUFFIX.search(opening)
                label = _PART_SUFFIX.sub("", opening, count=1)
                mention = discontinuous.get(label) if part and part[1] != "1" else None
                if mention is None:
                    mention = _Mention(label.split("-"), [])
                    mentions.append(mention)
                    starting.append(mention)
                if part:
                    discontinuous[label] = mention
                mention.parts.append((index, index))
                if is_single:
                    mention.closing_label = mention.closing_label or _get_entity_id(mention)
                else:
                    open_mentions.append(mention)
                continue
            label = _PART_SUFFIX.sub("", closing, count=1)
            for position, mention in reversed(list(enumerate(open_mentions))):
                if label in (*mention.attributes[:2], "-".join(mention.attributes)):
                    mention.parts[-1] = mention.parts[-1][0], index
                    mention.closing_label = label
                    del open_mentions[position]
                    break
            else:
                mentions.append(_Mention([], [(index, index)], label))
        _assign_links(node, starting or mentions[-1:])
    for mention in mentions:
        if (head_field := mention.head_field) is not None:
            members = mention.nodes
            numbers = map(int, mention.attributes[head_field].split(","))
            mention.heads = [members[n - 1] for n in numbers if 0 < n <= len(members)]
    return mentions


def _get_item(node: Row, key: str) -> str:
    return fields.get_value(node.misc, key) or ""


def _get_entity_id(mention: _Mention) -> str:
    """Return the first field, or the second in GUM's older order, `(person-7-new`."""
    first, second = [*mention.attributes, "", ""][:2]
    return second if first.isalpha() and second.isdigit() else first


def _assign_links(node: Row, candidates: Sequence[_Mention]) -> None:
    for key in LINK_KEYS if candidates else ():
        for link in filter(None, _get_item(node, key).split(",")):
            target = _LINK_TARGET.search(link)
            owners = (each for each in candidates if target and target[1] == _get_entity_id(each))
            next(owners, candidates[0]).links.append((key, link))


def _move_mention(mention: _Mention, targets: Sequence[list[int]], nodes: Sequence[Row]) -> bool:
    """Update `mention` to the indices in `targets`; return False if no node remains."""
    parts: list[tuple[int, int]] = []
    for first, last in mention.parts:
        if indices := [index for each in targets[first : last + 1] for index in each]:
            if parts and min(indices) <= parts[-1][1]:
                parts[-1] = parts[-1][0], max(indices)
            else:
                parts.append((min(indices), max(indices)))
    had_head = bool(mention.heads)
    mention.parts = parts
    mention.heads = sorted({targets[head][0] for head in mention.heads if targets[head]})
    if parts and had_head and not mention.heads:
        mention.heads = [_get_head(mention, nodes)]
    return bool(parts)


def _get_head(mention: _Mention, nodes: Sequence[Row]) -> int:
    if mention.heads:
        return mention.heads[0]
    members = mention.nodes
    member_ids = {nodes[index].id for index in members}
    return min(members, key=lambda i: (nodes[i].head in member_ids, nodes[i].upos == "PUNCT"))


def _format_mentions(mentions: list[_Mention]) -> dict[int, dict[str, list[str]]]:
    """Return for each node index its brackets and links, by MISC key."""
    _separate_crossing_mentions(mentions)
    items: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    brackets: dict[int, list[tuple[tuple[int, int], str]]] = defaultdict(list)
    spans: dict[tuple[int, ...], str] = {}
    for mention in mentions:
        start = mention.parts[0][0]
        for key, link in mention.links:
            if link not in items[start][key]:
                items[start][key].append(link)
        attributes = _update_head_field(mention)
        if mention.is_balanced and (span := tuple(mention.nodes)) in spans:
            if spans[span] != _get_entity_id(mention):
                items[start][DISPLACED_KEY].append(f"({'-'.join(attributes)})")
            continue
        if mention.is_balanced:
            spans[tuple(mention.nodes)] = _get_entity_id(mention)
        for number, (first, last) in enumerate(mention.parts, 1):
            suffix = f"[{number}/{len(mention.parts)}]" if len(mention.parts) > 1 else ""
            opening = (
                "(" + "-".join([attributes[0] + suffix, *attributes[1:]]) if attributes else ""
            )
            if mention.is_balanced and first == last:
                brackets[first].append(((1, 0), opening + ")"))
                continue
            if opening:
                brackets[first].append(((0, -last if mention.is_balanced else -(1 << 30)), opening))
            if mention.closing_label is not None:
                nesting = -first if attributes else 1
                brackets[last].append(((2, nesting), f"{mention.closing_label}{suffix})"))
    for index, unordered in brackets.items():
        items[index]["Entity"] = _order_brackets(unordered)
    return items


def _order_brackets(brackets: list[tuple[tuple[int, int], str]]) -> list[str]:
    """Order a node's brackets as CorefUD requires; kind 0 opens, 1 is one node, 2 closes."""
    has_opening = any(kind == 0 for (kind, _), _ in brackets)
    ranks = {2: 0, 0: 1, 1: 2} if has_opening else {1: 0, 2: 1}
    ordered = sorted(brackets, key=lambda each: (ranks[each[0][0]], each[0][1]))
    return [text for _, text in ordered]


def _separate_crossing_mentions(mentions: Sequence[_Mention]) -> None:
    """Give a joined word to the first of two mentions of one entity that now both contain it."""
    ends = {
        (_get_entity_id(each), last)
        for each in mentions
        for first, last in each.parts
        if first < last
    }
    for mention in mentions:
        first, last = mention.parts[0]
        if first < last and (_get_entity_id(mention), first) in ends:
            mention.parts[0] = first + 1, last
            mention.heads = sorted({max(head, first + 1) for head in mention.heads})


def _update_head_field(mention: _Mention) -> list[str]:
    attributes = list(mention.attributes)
    if mention.heads and (head_field := mention.head_field) is not None:
        members = mention.nodes
        attributes[head_field] = ",".join(str(members.index(head) + 1) for head in mention.heads)
    return attributes


def _with_items(node: Row, items: Mapping[str, list[str]]) -> Row:
    misc = node.misc
    brackets = items.get("Entity", [])
    old_brackets = [match[0] for match in _BRACKET.finditer(_get_item(node, "Entity"))]
    if sorted(brackets) != sorted(old_brackets):
        misc = fields.set_sorted_value(misc, "Entity", "".join(brackets) or None)
    for key in LINK_KEYS:
        links = items.get(key, [])
        if sorted(links) != sorted(filter(None, _get_item(node, key).split(","))):
            misc = fields.set_sorted_value(misc, key, ",".join(links) or None)
    if displaced := items.get(DISPLACED_KEY):
        value = _get_item(node, DISPLACED_KEY) + "".join(displaced)
        misc = fields.set_sorted_value(misc, DISPLACED_KEY, value)
    return node._replace(misc=misc)
