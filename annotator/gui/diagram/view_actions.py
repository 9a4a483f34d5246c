"""The diagram's View menu: zoom, layout style, interlinear rows and display toggles."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QObject

from annotator.drawing.options import DrawingOptions, LayoutStyle
from annotator.drawing.rows import (
    INTERLINEAR_KEYS,
    find_row_names,
    get_row_title,
    normalize_row_name,
)
from annotator.gui.core.actions import Action
from annotator.gui.core.main_window import MainWindow
from annotator.gui.diagram.canvas import ZOOM_STEP
from annotator.gui.diagram.editor import DiagramEditor

_LAYOUT_KEY = "diagram.layout"
_LAYOUT_TITLES = {
    LayoutStyle.WRAPPED: "Arcs, Wrapped over Lines",
    LayoutStyle.ONE_LINE: "Arcs on One Line",
    LayoutStyle.TOP_DOWN: "Top-Down Tree",
}
_ROW_MENU = "View/Rows Under the Words"
_STANDARD_ROWS = ("id", *INTERLINEAR_KEYS, "lemma", "upos", "xpos", "feats", "misc")
_TOGGLES = {
    "enhanced": ("Enhanced Edges", "View", "Ctrl+E", True),
    "repeated_edges": ("Enhanced Edges That Repeat an Arc", "View", "", False),
    "clicks_attach": ("Attach by Clicking Two Words", "Word/Mouse", "", True),
    "head_first": ("Start from the Head", "Word/Mouse", "", False),
}


class ViewActions(QObject):
    """The rows belong to the project. The other settings are the user's preferences."""

    def __init__(self, window: MainWindow, editor: DiagramEditor) -> None:
        super().__init__(editor)
        self._window, self._preferences, self._editor = window, window.preferences, editor
        self._preferences.changed.connect(self._apply_preferences)
        self._apply_preferences(_LAYOUT_KEY)
        self._other_rows_menu = window.get_menu(f"{_ROW_MENU}/Other Columns and MISC Keys", 36)
        self._other_rows_menu.aboutToShow.connect(self._fill_other_rows_menu)
        self._fill_other_rows_menu()

    def create_actions(self) -> Iterator[Action]:
        editor, has_sentence = self._editor, self._window.state.has_sentence
        for name, text, keys, factor in (
            ("zoom_in", "Zoom In", "Ctrl+=; Ctrl++", ZOOM_STEP),
            ("zoom_out", "Zoom Out", "Ctrl+-", 1 / ZOOM_STEP),
        ):
            zoom = partial(editor.zoom_by, factor)
            yield Action(f"diagram.{name}", text, "View", zoom, keys, has_sentence, group=30)
        yield Action(
            "diagram.fit",
            "Fit Whole Sentence",
            "View",
            editor.toggle_fit,
            "Ctrl+0",
            has_sentence,
            lambda: editor.fits_whole,
            group=30,
        )
        for style, title in _LAYOUT_TITLES.items():
            select = partial(self._preferences.set, _LAYOUT_KEY, style)
            is_current = partial(self._is_current_layout, style)
            yield Action(
                f"diagram.layout_{style}",
                title,
                "View/Layout",
                select,
                checked=is_current,
                group=35,
            )
        yield Action(
            "diagram.next_layout",
            "Next Layout",
            "View/Layout",
            self._cycle_layout,
            "Ctrl+L",
            group=36,
        )
        for row in _STANDARD_ROWS:
            yield Action(
                f"diagram.row_{row.lower()}",
                f"{get_row_title(row)} Row",
                _ROW_MENU,
                partial(self._toggle_row, row),
                checked=partial(self._shows_row, row),
                group=35,
            )
        yield Action(
            "diagram.add_row", "Row for a MISC Key…", _ROW_MENU, self._prompt_for_row, group=37
        )
        for name, (text, menu, keys, default) in _TOGGLES.items():
            key = f"diagram.{name}"
            toggle = partial(self._preferences.toggle, key, default)
            is_enabled = partial(self._is_enabled, name)
            group = 35 if menu == "View" else 90
            yield Action(key, text, menu, toggle, keys, checked=is_enabled, group=group)

    def _is_enabled(self, name: str) -> bool:
        return self._preferences.get(f"diagram.{name}", _TOGGLES[name][-1])

    def _get_layout(self) -> LayoutStyle:
        value = self._preferences.get(_LAYOUT_KEY, "")
        return LayoutStyle(value) if value in LayoutStyle else LayoutStyle.WRAPPED

    def _is_current_layout(self, style: LayoutStyle) -> bool:
        return self._get_layout() is style

    def _cycle_layout(self) -> None:
        styles = list(_LAYOUT_TITLES)
        style = styles[(styles.index(self._get_layout()) + 1) % len(styles)]
        self._preferences.set(_LAYOUT_KEY, style)
        self._window.state.show_message(_LAYOUT_TITLES[style])

    def _shows_row(self, row: str) -> bool:
        return row in self._editor.diagram.model.rows or row in self._editor.rows.open_rows

    def _toggle_row(self, row: str) -> None:
        self._editor.rows.set_row_visible(row, not self._shows_row(row))

    def _fill_other_rows_menu(self) -> None:
        """List the other columns, the shown rows, and the MISC keys of the current sentence."""
        sentence = self._window.state.sentence
        names = (
            *(find_row_names(sentence) if sentence else ("head",)),
            *self._editor.rows.open_rows,
        )
        self._other_rows_menu.clear()
        for name in dict.fromkeys(name for name in names if name not in _STANDARD_ROWS):
            title = get_row_title(name).replace("&", "&&")
            action = self._other_rows_menu.addAction(title, partial(self._toggle_row, name))
            action.setCheckable(True)
            action.setChecked(self._shows_row(name))

    def _prompt_for_row(self) -> None:
        def add_row(text: str) -> None:
            name = normalize_row_name(text)
            if len(name.split()) == 1 and not {"=", "|"}.intersection(name):
                self._editor.rows.set_row_visible(name, True)
            elif name:
                self._window.state.show_message(
                    f"A MISC key cannot contain a space, '=' or '|', got “{name}”."
                )

        self._window.show_prompt("New row", add_row, hint="A MISC key, such as LTranslit")

    def _apply_preferences(self, key: str) -> None:
        if key.startswith("diagram."):
            self._editor.mouse_handler.head_first = self._is_enabled("head_first")
            self._editor.mouse_handler.clicks_attach = self._is_enabled("clicks_attach")
            options = DrawingOptions(
                enhanced=self._is_enabled("enhanced"),
                repeated_edges=self._is_enabled("repeated_edges"),
                layout=self._get_layout(),
            )
            self._editor.set_options(options)
