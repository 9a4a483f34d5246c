"""The parity case for `audit`."""

import annotator
from annotator.gui.audit.panel import QUICK
from annotator.gui.audit.plugin import show_audit_panel
from annotator.project.dismissals import set_dismissed
from tests.audit.inconsistent import make_repetitive_treebank
from tests.parity.harness import BANK


class Audit:
    command = "audit"

    def prepare(self, front_ends):
        front_ends.write_file(BANK, make_repetitive_treebank())
        treebank = annotator.read(BANK)
        set_dismissed(treebank.path, [treebank.audit(1, quick=True)[0].key], True)

    def run_command(self, front_ends):
        items = front_ends.run_json_command("audit", BANK, "--quick")
        return [(each["sent_id"], each["score"], each["suggestion"]) for each in items]

    def call_api(self, front_ends):
        return list(map(describe_finding, annotator.read(BANK).audit(quick=True)))

    def use_window(self, front_ends):
        panel = show_audit_panel(front_ends.open_window())
        panel.evidence_choice.setCurrentText(QUICK)
        panel.run_button.click()
        front_ends.wait_until(lambda: not panel.controller.stage)
        return list(map(describe_finding, panel.controller.items))

    def check_result(self, findings):
        assert len(findings) >= 5


def describe_finding(finding):
    return finding.sentence.sent_id, round(finding.score, 3), finding.suggestion
