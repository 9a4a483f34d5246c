"""Convert interlinear phrases to CoNLL-U sentences, with words or morphemes as tokens."""

import re
from collections.abc import Iterable, Iterator, Sequence

from annotator.formats import building
from annotator.formats.import_record import add_import_record
from annotator.formats.interlinear.model import BOUNDARY_SYMBOLS, Phrase, Unit, is_punctuation
from annotator.formats.interlinear.suggestions import SuggestionTable
from annotator.formats.options import ImportOptions
from annotator.formats.report import ImportReport
from annotator.formats.source import Source
from annotator.treebank import fields, provenance
from annotator.treebank.edits.comments import TIMECODE_KEY
from annotator.treebank.edits.misc_items import BEGIN_KEY, END_KEY
from annotator.treebank.limits import MAX_SENTENCE_LINES
from annotator.treebank.sentence import Row, Sentence

_INNER_BOUNDARY = re.compile(r"(?<=[^-=~])([-=~])(?=[^-=~])")
_MISC_KEYS = {"gloss": "Gloss", "begin": BEGIN_KEY, "end": END_KEY, "speaker": "Speaker"}
_MORPHEME_KEYS = {"gloss": "MGloss", "pos": "MPos", "lemma": "MLemma"}
_COMMENT_KEYS = {"speaker": "speaker_id", "media": "sound_url"}
_CELL_ROLES = ("upos", "feats", "head", "deprel", "deps")
_WORD_ROLES = ("pos", "lemma", "number", "misc", *_CELL_ROLES)
_PHRASE_ROLES = ("id", "text", "begin", "end", "document")
# A source field with one of these names would be mistaken for the comment or item itself.
_RESERVED_KEYS = ("sent_id", "text", "flag", "imported", *provenance.COMMENT_KEYS)


def convert_phrases(
    phrases: Iterable[Phrase], source: Source, options: ImportOptions, report: ImportReport
) -> Iterator[Sentence]:
    """Yield a sentence for each of `phrases` that has words."""
    converter = _Converter(options, report)
    boundaries: list[str] = []
    for number, phrase in enumerate(phrases, 1):
        if any(line.startswith("# newdoc") for line in phrase.boundaries):
            boundaries = []
        boundaries += [line for line in phrase.boundaries if line not in boundaries]
        phrase.parts = [word for word in phrase.parts if word.form]
        if not phrase.parts:
            report.omitted["sentences without words"] += 1
            continue
        sent_id = phrase.values.get("id") or str(number)
        if len(phrase.parts) > MAX_SENTENCE_LINES:
            message = f"sentence {sent_id} has more than the limit of {MAX_SENTENCE_LINES:,} words"
            raise source.create_error(message, phrase.line_number)
        sentence = converter.convert_phrase(phrase, sent_id, boundaries)
        if sentence.fault:
            raise source.create_error(f"sentence {sent_id}: {sentence.fault}", phrase.line_number)
        boundaries = []
        has_tree = any(head is not None for head in sentence.heads)
        yield sentence if has_tree else add_import_record(sentence, phrase.key or sent_id)


class _Converter:
    def __init__(self, options: ImportOptions, report: ImportReport) -> None:
        self._tokens = options.tokens
        self._report = report
        self._table = SuggestionTable(options, report)

    def convert_phrase(self, phrase: Phrase, sent_id: str, boundaries: Sequence[str]) -> Sentence:
        words = phrase.parts
        for word in words:
            word.parts = [part for each in word.parts for part in _split_inner_boundaries(each)]
            self._report.counts["morpheme"] += len(word.parts)
            self._report.counts["gloss"] += sum("gloss" in u.values for u in (word, *word.parts))
        if self._tokens == "morphemes" and not any("head" in word.values for word in words):
            words = [token for n, word in enumerate(words, 1) for token in _split_word(word, n)]
        for word, role in ((words[0], "begin"), (words[-1], "end")):
            if role in phrase.values:
                word.values.setdefault(role, phrase.values[role])
        rows = [self._build_row(word, number) for number, word in enumerate(words, 1)]
        comments = self._list_comments(phrase)
        sentence = building.build_sentence(
            rows, sent_id, comments, phrase.values.get("text"), boundaries
        )
        return sentence.with_comments([*sentence.comments, *phrase.comments])

    def _list_comments(self, phrase: Phrase) -> list[tuple[str, str]]:
        comments = []
        if "begin" in phrase.values and "end" in phrase.values:
            comments.append((TIMECODE_KEY, f"{phrase.values['begin']}, {phrase.values['end']}"))
        for role, value in phrase.values.items():
            if role.startswith("translation"):
                language = building.clean_key(role.partition(":")[2] or "en")
                comments.append((f"text_{language}", value))
                self._report.counts["translation"] += 1
            elif role not in _PHRASE_ROLES:
                comments.append((_COMMENT_KEYS.get(role, role), value))
        for name, value in phrase.extras.items():
            key = building.clean_key(name)
            key = f"source_{key}" if key in _RESERVED_KEYS else key
            self._report.kept[name] = f"# {key}"
            comments.append((key, value))
        return comments

    def _build_row(self, word: Unit, number: int) -> Row:
        values = word.values
        stems = [part for part in word.parts if not _is_bound(part)] or word.parts[:1]
        tag = (values.get("pos") or (stems[0].values.get("pos", "") if stems else "")).strip(
            BOUNDARY_SYMBOLS
        ) or values.get("pos", "")
        cells = {role: building.clean_label(values[role]) for role in _CELL_ROLES if role in values}
        suggested = {}
        if "upos" not in values:
            is_symbol = is_punctuation(word.form) and (not tag or is_punctuation(tag))
            suggested["upos"] = "PUNCT" if is_symbol else tag and self._table.suggest_upos(tag)
        if "feats" not in values:
            suggested["feats"] = self._table.suggest_features(_list_own_glosses(word))
        if "lemma" not in values and len(stems) == 1:
            suggested["lemma"] = stems[0].values.get("lemma", "")
        suggested = {column: value for column, value in suggested.items() if value not in ("", "_")}
        misc = values.get("misc", "_")
        for item in fields.split_items(building.format_misc(self._list_items(word, tag))):
            misc = fields.set_sorted_value(misc, *item.split("=", 1))
        row = Row(
            values.get("number", str(number)),
            word.form,
            building.clean_cell(values.get("lemma")),
            xpos=building.clean_label(tag),
            misc=misc,
        )
        if not row.is_word:
            return row.with_cells(**cells)
        return provenance.with_suggestions(row.with_cells(**cells, **suggested), suggested)

    def _list_items(self, word: Unit, tag: str) -> dict[str, str]:
        items = {
            _MISC_KEYS.get(role) or building.to_misc_key(role): value
            for role, value in word.values.items()
            if role not in _WORD_ROLES
        }
        for name, value in word.extras.items():
            items[self._keep_tier(name, "", items)] = value
        if not word.parts:
            return items
        parts = word.parts
        items["MSeg"] = _join_morphemes(parts, [part.form for part in parts], keeps_edges=True)
        for role in dict.fromkeys(role for part in parts for role in part.values):
            joined = _join_morphemes(parts, [part.values.get(role, "") for part in parts])
            is_redundant = (role, joined) in (("pos", tag), ("lemma", items["MSeg"]))
            if not is_redundant:
                items[_MORPHEME_KEYS.get(role) or "M" + building.to_misc_key(role)] = joined
        for name in dict.fromkeys(name for part in parts for name in part.extras):
            joined = _join_morphemes(parts, [part.extras.get(name, "") for part in parts])
            items[self._keep_tier(name, "M", items)] = joined
        return items

    def _keep_tier(self, name: str, prefix: str, used_keys: Iterable[str]) -> str:
        """Return and report the MISC key for the tier `name`, which has no standard key."""
        key = prefix + building.to_misc_key(re.sub(r"^(word|morph)-", "", name))
        if key in (*used_keys, *provenance.MARK_KEYS, "Entity"):
            key = f"Source{key}"
        if name not in ("TokenType", "Word", "nWord"):
            self._report.kept[name] = key
        return name if name == "nWord" else key


def _is_bound(morpheme: Unit) -> bool:
    return morpheme.form != (morpheme.form.strip(BOUNDARY_SYMBOLS) or morpheme.form)


def _is_clitic(morpheme: Unit) -> bool:
    return _is_bound(morpheme) and "=" in (morpheme.form[0], morpheme.form[-1])


def _list_own_glosses(word: Unit) -> list[tuple[str, bool]]:
    """Return the glosses that describe `word` itself, each with whether it is an affix's."""
    parts = [part for part in word.parts if not _is_clitic(part)] or word.parts
    glossed = [part for part in parts if "gloss" in part.values] or [word]
    return [(unit.values.get("gloss", ""), _is_bound(unit)) for unit in glossed]


def _split_inner_boundaries(morpheme: Unit) -> list[Unit]:
    """Split `tama-ku`, glossed `dog-PL`, into two morphemes, unless the gloss disagrees."""
    pieces = _INNER_BOUNDARY.split(morpheme.form)
    gloss = morpheme.values.get("gloss")
    if len(pieces) == 1 or (gloss and len(_INNER_BOUNDARY.split(gloss)) != len(pieces)):
        return [morpheme]
    parts = [Unit(form) for form in pieces[::2]]
    for attribute in ("values", "extras"):
        for name, value in getattr(morpheme, attribute).items():
            values = _INNER_BOUNDARY.split(value)[::2]
            for part, each in zip(
                parts, values if len(values) == len(parts) else [value], strict=False
            ):
                getattr(part, attribute)[name] = each
    # The stem is the first morpheme with a lexical gloss; the boundaries go on the others.
    glosses = (part.values.get("gloss", "") for part in parts)
    stem = next(
        (
            i
            for i, each in enumerate(glosses)
            if re.search(r"[^\W\d_]{2}", each) and each != each.upper() and not each[0].isdigit()
        ),
        0,
    )
    for index, symbol in enumerate(pieces[1::2]):
        if index < stem:
            parts[index].form += symbol
        else:
            parts[index + 1].form = symbol + parts[index + 1].form
    if stem and "pos" in parts[0].values and "pos" not in parts[stem].values:
        parts[stem].values["pos"] = parts[0].values.pop("pos")
    return parts


def _join_morphemes(parts: Sequence[Unit], values: Sequence[str], keeps_edges: bool = False) -> str:
    """Join one of `values` per morpheme with the boundary symbols of `parts`; `_` is no value."""
    if len(parts) == 1 and (keeps_edges or not values[0].strip(BOUNDARY_SYMBOLS)):
        return values[0]
    joined = ""
    for index, (part, value) in enumerate(zip(parts, values, strict=True)):
        if index:
            edges = parts[index - 1].form[-1:] + part.form[:1]
            joined += next((symbol for symbol in "=~" if symbol in edges), "-")
        value = value.strip(BOUNDARY_SYMBOLS) or "_"
        # A boundary symbol inside one gloss would misalign the rest.
        joined += value if _INNER_BOUNDARY.search(part.form) else re.sub(r"[-=~]", "_", value)
    return joined


def _split_word(word: Unit, number: int) -> list[Unit]:
    """Return the morphemes of `word` as tokens, with mSUD's `TokenType`, `Word` and `nWord`."""
    tokens = [Unit(part.form or "∅", dict(part.values), dict(part.extras)) for part in word.parts]
    tokens = tokens or [Unit(word.form)]
    stem = next((token for token in tokens if not _is_bound(token)), tokens[0])
    for token in tokens:
        if "gloss" in token.values:
            gloss = token.values["gloss"]
            token.values["gloss"] = gloss.strip(BOUNDARY_SYMBOLS) or gloss
        if word.parts:
            kind = "Clit" if _is_clitic(token) else "Aff" if _is_bound(token) else "Root"
            token.extras |= {"TokenType": kind, "Word": word.form}
        token.extras["nWord"] = str(number)
    for role, value in word.values.items():
        target = {"begin": tokens[0], "end": tokens[-1]}.get(role, stem)
        if role != "number" and target.values.setdefault(role, value) != value:
            target.extras[f"Word{role.capitalize()}"] = value
    stem.extras |= word.extras
    return tokens
