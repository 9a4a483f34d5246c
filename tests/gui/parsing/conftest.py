"""A new window for each test. Only the parser process, which is slow to start, is shared."""

import json

import pytest

from annotator.editor.document.document import Document
from annotator.formats.conllu.writer import write_file
from annotator.gui.parsing import plugin as parsing
from annotator.gui.tasks import parser_client
from annotator.gui.tasks.worker_client import WorkerClient
from tests.gui.parsing.helpers import TIMEOUT_MS
from tests.parser.fixtures import toy_model  # noqa: F401


class SharedWorkerClient(WorkerClient):
    def close(self):
        self.cancel_all()


@pytest.fixture(scope="session")
def shared_worker(qapp):
    worker = SharedWorkerClient(None)
    yield worker
    WorkerClient.close(worker)


@pytest.fixture
def plugins():
    return [parsing.register_plugin]


@pytest.fixture
def window(make_window, plugins, shared_worker, monkeypatch):
    monkeypatch.setattr(parser_client, "WorkerClient", lambda _: shared_worker)
    window = make_window(None, plugins)
    window.preferences.set("parser.learn", False)
    window.started.emit()
    return window


@pytest.fixture
def controller(window):
    return parsing.get_parser_controller(window)


@pytest.fixture
def messages_shown(window):
    messages = []
    window.state.message_requested.connect(messages.append)
    return messages


@pytest.fixture
def wait_for_batch(qtbot, controller):
    return lambda: qtbot.waitUntil(
        lambda: not controller.preannotator.batch_task, timeout=TIMEOUT_MS
    )


@pytest.fixture
def wait_for_reparse(qtbot, controller):
    return lambda: qtbot.waitUntil(lambda: not controller.reparser.is_busy, timeout=TIMEOUT_MS)


@pytest.fixture
def open_file(window, controller, qtbot, tmp_path, toy_model):  # noqa: F811
    """Save sentences as a treebank and open it, by default with the toy model loaded."""

    def open_sentences(sentences, model=toy_model, settings=""):
        path = tmp_path / "bank.conllu"
        write_file(path, sentences)
        if model or settings:
            model_line = f"model = {json.dumps(str(model))}\n" if model else ""
            (tmp_path / "annotator.toml").write_text(model_line + settings)
        window.state.set_document(Document.open([path]))
        controller.session.ensure_selection()
        if model == toy_model:
            window.state.select_words(1)
            get_probabilities = controller.suggestions.get_head_probabilities
            qtbot.waitUntil(lambda: get_probabilities(1) != {}, timeout=TIMEOUT_MS)
            window.state.select_words()
        window.focus_tree()
        return window.state.document

    return open_sentences
