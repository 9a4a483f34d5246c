"""`annotator audit`: likely annotation errors, likeliest first."""

import argparse
from collections import Counter
from collections.abc import Iterator

from annotator.cli import common
from annotator.cli.check import add_profile_arguments
from annotator.cli.progress import open_task
from annotator.operations import audit
from annotator.operations.check import CheckOptions, LocatedProblem, Problem
from annotator.project.corpus import Corpus
from annotator.treebank.sentence import Sentence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="files or folders of one treebank")
    parser.add_argument(
        "--top", metavar="N", type=common.parse_positive_int, help="list only the first N"
    )
    evidence = parser.add_mutually_exclusive_group()
    evidence.add_argument(
        "-m", "--model", help="compare with this trusted model (a folder, or 'english')"
    )
    evidence.add_argument(
        "--folds",
        metavar="K",
        type=int,
        choices=range(2, audit.MAX_FOLD_COUNT + 1),
        default=0,
        help="compare with K parsers trained on the files themselves, which takes minutes",
    )
    evidence.add_argument("--quick", action="store_true", help="use no model: done in seconds")
    evidence.add_argument(
        "--duplicates", action="store_true", help="list only duplicate and near-duplicate sentences"
    )
    add_profile_arguments(parser)
    common.add_json_option(parser)
    common.add_encoding_option(parser)


def run_command(args: argparse.Namespace) -> int:
    corpus = common.read_input_corpus(args.files, args.encoding)
    check = CheckOptions(args.lang, args.level)
    options = audit.AuditOptions(
        args.model, args.folds, args.quick, args.duplicates, args.top, check
    )
    with open_task() as task:
        result = audit.audit_corpus(corpus, options, task=task)
    for warning in result.warnings:
        common.print_message(f"note: {warning}")
    if args.json:
        common.print_json([_format_json(finding, corpus) for finding in result.findings])
        return common.EXIT_SUCCESS
    group_sizes = Counter(finding.group for finding in result.findings if finding.group)
    for finding in result.findings:
        name, line = corpus.get_location(finding.index, finding.word)
        sentence, word = finding.sentence, finding.word
        subject = f" word {word} “{sentence.forms[word - 1]}”" if word else ""
        common.print_result(
            f"{name}:{line}: {finding.score:.2f} {sentence.sent_id or '-'}{subject}"
        )
        for item in finding.evidence:
            common.print_result(f"    {item.reason}")
        if finding.suggestion:
            common.print_result(f"    Suggestion: {finding.suggestion}")
        if (size := group_sizes.pop(finding.group, 0)) > 1:
            common.print_result(f"    {size - 1:,} more below have the same cause.")
        if finding.counterpart is not None and not word:
            for text in _format_differences(sentence, corpus.sentences[finding.counterpart]):
                common.print_result(f"    {text}")
    return common.EXIT_SUCCESS


def _format_differences(sentence: Sentence, original: Sentence) -> Iterator[str]:
    """Yield the differing words of both sentences side by side."""

    def format_word(own: Sentence, word: int) -> str:
        row, head = own.words[word - 1], own.heads[word - 1]
        head_form = own.forms[head - 1] if head else "ROOT"
        return f"{row.id} {row.form} {row.upos} {row.deprel} ← {head_form}"

    rows = [
        (format_word(sentence, word), format_word(original, other))
        for word, other in audit.find_differences(sentence, original)
    ]
    if rows:
        rows.insert(0, (sentence.sent_id or "here", original.sent_id or "there"))
        width = max(len(left) for left, _ in rows)
        yield from (f"{left:{width}}  |  {right}" for left, right in rows)


def _format_json(finding: audit.Finding, corpus: Corpus) -> dict[str, object]:
    is_invalid = any(item.kind == "invalid" for item in finding.evidence)
    node = str(finding.word) if finding.word else None
    problem = Problem(finding.kind, "error" if is_invalid else "warning", finding.reason, node)
    location = corpus.get_location(finding.index, finding.word)
    evidence = [
        {
            "kind": item.kind,
            "reason": item.reason,
            "examples": [
                {"sent_id": corpus.sentences[index].sent_id, "word": word}
                for index, word in item.examples
            ],
        }
        for item in finding.evidence
    ]
    changes = [
        {"word": word, "column": column, "value": value}
        for (word, column), value in sorted(finding.repair.items())
    ]
    return LocatedProblem(*location, finding.sentence.sent_id, problem).to_json() | {
        "score": round(finding.score, 3),
        "suggestion": finding.suggestion,
        "changes": changes,
        "group": finding.group or None,
        "evidence": evidence,
    }
