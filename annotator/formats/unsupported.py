"""Recognize structured files that have no reader, so that none is mistaken for prose."""

import re
from collections.abc import Iterator

from annotator.formats.options import ImportOptions
from annotator.formats.report import ImportReport
from annotator.formats.source import Source, get_xml_root
from annotator.treebank.sentence import Sentence

_XML_DESCRIPTIONS = {
    "html": "an HTML page; save its text as a plain text file",
    "tei": "TEI XML; export its text or its annotation as CoNLL-U",
    "lift": "a LIFT dictionary; export the interlinear texts from FLEx as .flextext",
    "languageproject": "a FLEx project; export the interlinear texts from FLEx as .flextext",
    "corpus": "TIGER XML or a similar corpus format; convert it to CoNLL-U",
    "alpino_ds": "Alpino XML; convert it to CoNLL-U",
    "basic-transcription": "an EXMARaLDA transcription; export it as ELAN .eaf",
    "preferences": "ELAN's .pfsx preferences; open the .eaf file beside it",
    "xmi": "UIMA XMI; export it from INCEpTION as CoNLL-U or WebAnno TSV 3",
}
_TEXT_DESCRIPTIONS = {
    r'\{\s*"|\[\s*[\[{]\s*["{\[]': "JSON; export it as CoNLL-U",
    r"\{\\rtf": "an RTF document; save it as plain text",
    r'File type = "ooTextFile': "a Praat TextGrid; import it into ELAN and open the .eaf file",
    r"@(UTF8|Begin)\b": "a CHAT transcript; import it into ELAN and open the .eaf file",
    r"\(\s*\(?[A-Z]+[-A-Z=0-9]*\s+\([A-Z]": "bracketed constituency trees; convert them to CoNLL-U",
    r"(?s:.*?)\\(documentclass|begin\{)": r"LaTeX without a glossed example (\gll)",
    r"\\(_sh|\+?[A-Za-z]+)\s.*\n+(.*\n+)?\\\S+\s": "a Toolbox dictionary or settings file",
    r"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
    r"(#\s*::\w+.*\n)+\(": "AMR graphs, not dependency trees",
}


def detect_format(prefix: str) -> bool:
    return _describe_content(prefix) is not None


def read_sentences(
    source: Source, options: ImportOptions, report: ImportReport
) -> Iterator[Sentence]:
    raise source.create_error(
        f"unsupported format: this looks like {_describe_content(source.prefix)}"
    )


def _describe_content(prefix: str) -> str | None:
    prefix = prefix.lstrip()
    if (root := get_xml_root(prefix)) and (prefix.startswith(("<?", "<!")) or "</" in prefix):
        default = f"XML with the root element <{root}>, not FLEx, ELAN, Perseus or PROIEL"
        return _XML_DESCRIPTIONS.get(root.lower(), default)
    matches = (text for pattern, text in _TEXT_DESCRIPTIONS.items() if re.match(pattern, prefix))
    return next(matches, None)
