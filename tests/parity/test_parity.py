"""Each operation gives the same result through the command line, the API and the window."""

from importlib import import_module
from pathlib import Path

import pytest

from annotator.cli.main import COMMANDS
from tests.parity.harness import BANK, SENTENCES, SETTINGS, FrontEnds

CASES = [
    value()
    for path in sorted(Path(__file__).parent.glob("*_cases.py"))
    for value in vars(import_module(f"tests.parity.{path.stem}")).values()
    if isinstance(value, type) and hasattr(value, "command")
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: type(case).__name__)
def test_front_ends_agree(case, cli, make_window, qtbot, answer, tmp_path, monkeypatch):
    front_ends, results = FrontEnds(cli, make_window, qtbot, answer), []
    for run_case in (case.run_command, case.call_api, case.use_window):
        project = tmp_path / run_case.__name__
        project.mkdir()
        monkeypatch.chdir(project)
        Path("annotator.toml").write_text(SETTINGS)
        front_ends.write_file(BANK, SENTENCES)
        if hasattr(case, "prepare"):
            case.prepare(front_ends)
        results.append(run_case(front_ends))
    from_command, from_api, from_window = results
    assert from_command
    assert from_api == from_command
    assert from_window == from_command
    if hasattr(case, "check_result"):
        case.check_result(from_command)


def test_every_command_has_a_case():
    assert COMMANDS.keys() - {case.command for case in CASES} == set()
