"""The light and dark themes: named colors, and the palette and style sheet built from them."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from annotator.runtime.paths import RESOURCES

THEMES = ("system", "light", "dark")


@dataclass(frozen=True)
class ThemeColors:
    """Colors by role, as "#rrggbb"."""

    dark: bool
    canvas: str
    surface: str
    hover: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    good: str
    warning: str
    warning_surface: str
    error: str
    error_surface: str
    parser: str


LIGHT = ThemeColors(
    dark=False,
    canvas="#ffffff",
    surface="#f5f6f8",
    hover="#e9ecf0",
    border="#d9dde3",
    text="#1d232b",
    muted="#656e7b",
    accent="#2563d9",
    on_accent="#ffffff",
    selection="#dde9fd",
    good="#1b7f46",
    warning="#b45309",
    warning_surface="#fdf3dc",
    error="#c62839",
    error_surface="#fde8ea",
    parser="#7551c2",
)
DARK = ThemeColors(
    dark=True,
    canvas="#181b20",
    surface="#21252c",
    hover="#2d323b",
    border="#373d48",
    text="#e3e7ed",
    muted="#98a2b0",
    accent="#6ea4ff",
    on_accent="#10151d",
    selection="#283c5f",
    good="#5bc689",
    warning="#f0ad4e",
    warning_surface="#3d321c",
    error="#ff7b87",
    error_surface="#432328",
    parser="#b59cf2",
)


def get_colors() -> ThemeColors:
    """Return the active colors. Call this while painting: a theme change repaints all widgets."""
    return DARK if QGuiApplication.palette().base().color().lightness() < 128 else LIGHT


def apply_theme(name: str) -> None:
    """Switch the whole application to one of `THEMES`."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colors = DARK if name == "dark" or (name == "system" and system_is_dark) else LIGHT
    template = Template((RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    style_sheet = template.substitute(asdict(colors), icons=(RESOURCES / "icons").as_posix())
    if style_sheet != application.styleSheet():
        application.setPalette(_build_palette(colors))
        application.setStyleSheet(style_sheet)


def _build_palette(colors: ThemeColors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.surface), QColor(colors.surface))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for color, roles in (
        (colors.canvas, (role.Base, role.ToolTipBase)),
        (colors.surface, (role.AlternateBase,)),
        (colors.text, texts),
        (colors.muted, (role.PlaceholderText,)),
        (colors.selection, (role.Highlight,)),
        (colors.accent, (role.Link, role.Accent)),
        (colors.border, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colors.muted))
    return palette
