"""Convert the positional morphology tags of Perseus and PROIEL to UD features."""

from functools import lru_cache

from annotator.treebank import fields


def _expand(name: str, **values: str) -> dict[str, str]:
    return {code: f"{name}={value}" for code, value in values.items()}


# Both schemes use this order, and no code has two meanings between them.
_POSITIONS = (
    {digit: f"Person={digit}" for digit in "123"},
    _expand("Number", s="Sing", d="Dual", p="Plur"),
    _expand("Tense", p="Pres", f="Fut", l="Pqp", a="Past", u="Past")
    | {"i": "Aspect=Imp|Tense=Past", "r": "Aspect=Perf|Tense=Past", "t": "Aspect=Perf|Tense=Fut"},
    {
        code: f"{feature}|VerbForm=Fin"
        for code, feature in _expand("Mood", i="Ind", s="Sub", m="Imp", o="Opt").items()
    }
    | _expand("VerbForm", n="Inf", p="Part", d="Ger", g="Gdv", u="Sup"),
    _expand("Voice", a="Act", m="Mid", p="Pass", e="Mid,Pass"),
    _expand("Gender", m="Masc", f="Fem", n="Neut", c="Fem,Masc", p="Fem,Masc")
    | _expand("Gender", o="Masc,Neut", r="Fem,Neut", q="Fem,Masc,Neut"),
    _expand("Case", n="Nom", a="Acc", g="Gen", d="Dat", b="Abl", i="Ins", l="Loc", v="Voc")
    | _expand("Case", c="Dat,Gen", e="Acc,Dat"),
    _expand("Degree", p="Pos", c="Cmp", s="Sup"),
)


@lru_cache(maxsize=4096)
def decode_morphology(tag: str) -> str:
    """Return the FEATS for `tag`: person, number, tense, mood, voice, gender, case and degree."""
    features = (table.get(code) for table, code in zip(_POSITIONS, tag, strict=False))
    return fields.sort_features(fields.join_items(filter(None, features)))
