"""Helpers that operate dialogs and banners."""

from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QLineEdit

from annotator.gui.files.plugin import FileControllers
from annotator.treebank.edits.cell_edits import set_cell


def wait_for_file_tasks(window):
    controllers = window.services.require(FileControllers)
    runners = controllers.opener.runner, controllers.queue
    QApplication.processEvents()
    while any(runner.is_running for runner in runners):
        for runner in runners:
            runner.wait_until_idle()


def click_button(text):
    def handle_dialog(dialog):
        buttons = dialog.findChildren(QAbstractButton)
        next(button for button in buttons if button.text().replace("&", "") == text).click()

    return handle_dialog


def choose_file(path):
    def handle_dialog(dialog):
        for view in dialog.findChildren(QAbstractItemView):
            view.clearSelection()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return handle_dialog


def get_banner_text(window):
    return " ".join(banner.text for banner in window.banners.shown.values())


def click_banner_button(window, text):
    next(b.buttons[text] for b in window.banners.shown.values() if text in b.buttons).click()
    wait_for_file_tasks(window)


def set_lemma(window, index, lemma):
    window.state.go_to(index)
    assert window.state.edit_sentence(
        "Lemma", lambda sentence: set_cell(sentence, 1, "lemma", lemma)
    )


def get_lemmas(sentences):
    return [sentence.words[0].lemma for sentence in sentences]
