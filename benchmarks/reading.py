"""Measure reading and converting beside Udapi and conllu, on EWT train and ten copies of it.

    python -m benchmarks.reading
    python -m benchmarks.reading imports    # the other formats, at one and ten times their size

Each measurement has a fresh process, and times are its CPU time. A conversion is the whole
command, start-up included. A load leaves out the imports, and its memory is what stays resident.
"""

import filecmp
import json
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

lazy import conllu
lazy from udapi import Document

from benchmarks import common
lazy from annotator.cli.main import main as command
lazy from annotator.formats.conllu.reader import read_file
lazy from annotator.formats.registry import get_format, read_treebank, write_treebank

TOOLS = ("annotator", "Udapi", "conllu")


def create_loader(tool: str):
    if tool == "annotator":
        return partial(read_file, strict=False)
    if tool == "Udapi":
        return Document
    parse_incrementally = conllu.parse_incr  # Resolves the lazy import before the timing.

    def load(path):
        with Path(path).open(encoding="utf-8") as stream:
            return list(parse_incrementally(stream))

    return load


def measure_load(tool: str, source: str) -> dict:
    load, before, start = create_loader(tool), common.get_resident_megabytes(), time.process_time()
    treebank = load(source)
    result = {"s": time.process_time() - start, "MB": common.get_resident_megabytes() - before}
    del treebank
    return result


def measure_convert(tool: str, source: str, target: str) -> dict:
    if tool == "annotator":
        assert command(["convert", source, "-o", target]) == 0
    elif tool == "Udapi":
        create_loader(tool)(source).store_conllu(target)
    else:
        with Path(target).open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(tokens.serialize() for tokens in create_loader(tool)(source))
    return {"s": time.process_time()}


def measure_import(source: str) -> dict:
    start = time.process_time()
    file = read_treebank(source)
    status = Path("/proc/self/status").read_text("ascii")
    peak_megabytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1e3
    word_count = file.report.counts["word"]
    return {"s": time.process_time() - start, "MB": peak_megabytes, "words": word_count}


def repeat_xml(text: str, tag: str, count: int) -> str:
    """Return `text` with its `tag` elements repeated. ELAN's tiers get other speakers and ids."""
    start, end = re.search(rf"<{tag}[ >]", text).start(), text.rindex(f"</{tag}>") + len(tag) + 3
    names = "ANNOTATION_ID|ANNOTATION_REF|PREVIOUS_ANNOTATION|TIER_ID|PARENT_REF|PARTICIPANT"
    pattern = rf'((?:{names})="[^"]*)'
    copies = (re.sub(pattern, rf"\g<1>x{number}", text[start:end]) for number in range(count))
    return text[:start] + "".join(copies) + text[end:] if count > 1 else text


def list_import_samples(count: int):
    """Yield a name and a text for each format, with `count` times the usual content."""
    directory = common.DATA / "formats"
    for name, file_name, tag in (
        ("FLEx", "apalai.flextext", "interlinear-text"),
        ("ELAN", "BEJ_MV_CONV_01_RICH.EAF", "TIER"),
        ("Perseus", "phi0690.phi003.perseus-lat1.tb.xml", "sentence"),
        ("PROIEL", "cic-off.xml", "source"),
    ):
        yield name, repeat_xml((directory / file_name).read_text("utf-8-sig"), tag, count)
    sentences = read_treebank(directory / "BEJ_MV_CONV_01_RICH.EAF").sentences * count
    for name in ("gb4e", "spreadsheet"):
        yield name, "".join(write_treebank(sentences, get_format(name, is_output=True)))
    cases = common.ROOT / "tests" / "formats" / "cases" / "formats"
    for name in ("toolbox.txt", "webanno.tsv", "conll2009.conll", "stanford_deps.txt"):
        yield name.partition(".")[0], ((cases / name).read_text("utf-8") + "\n") * 1000 * count


def report_imports() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "sample"
        for count in (1, 10):
            for name, text in list_import_samples(count):
                path.write_text(text, "utf-8")
                result = common.run_in_fresh_process("benchmarks.reading", "import", path)
                size = f"{path.stat().st_size / 1e6:.1f}"
                rows.append(
                    (name, size, result["words"], f"{result['s']:.2f}", round(result["MB"]))
                )
    common.print_table(
        ("format", "MB", "words", "CPU, s", "peak memory, MB"), sorted(rows, key=lambda r: r[0])
    )
    print(common.describe_hardware())


def main() -> None:
    train, rows = common.get_treebank_path("en_ewt-ud-train"), []
    with tempfile.TemporaryDirectory() as directory:
        target = Path(directory) / "out.conllu"
        files = {"EWT train": train, "ten copies": common.write_copies(train, 10, Path(directory))}
        for name, source in files.items():
            for tool in TOOLS:
                target.unlink(missing_ok=True)
                load = common.run_in_fresh_process("benchmarks.reading", "load", tool, source)
                convert = common.run_in_fresh_process(
                    "benchmarks.reading", "convert", tool, source, target
                )
                same = "yes" if filecmp.cmp(source, target, shallow=False) else "no"
                measurements = f"{load['s']:.2f}", round(load["MB"]), f"{convert['s']:.2f}"
                rows.append((name, tool, *measurements, same))
    common.print_table(("file", "tool", "load, s", "memory, MB", "convert, s", "same bytes"), rows)
    print(common.describe_hardware())


if __name__ == "__main__":
    if sys.argv[1:] == ["imports"]:
        report_imports()
    elif sys.argv[1:]:
        measure = {"load": measure_load, "convert": measure_convert, "import": measure_import}[
            sys.argv[1]
        ]
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main()
