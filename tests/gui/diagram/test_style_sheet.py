import re
from pathlib import Path

from annotator import gui
from annotator.runtime.paths import RESOURCES

GUI_DIRECTORY = Path(gui.__file__).parent


def test_every_class_selector_names_an_existing_widget_class():
    sheet = (RESOURCES / "theme.qss").read_text(encoding="utf-8")
    selectors = re.sub(r"/\*.*?\*/|\{.*?\}", "", sheet, flags=re.DOTALL)
    sources = (path.read_text(encoding="utf-8") for path in GUI_DIRECTORY.rglob("*.py"))
    classes = {name for source in sources for name in re.findall(r"^class (\w+)", source, re.M)}
    assert set(re.findall(r"\b(?!Q)[A-Z]\w+", selectors)) <= classes
