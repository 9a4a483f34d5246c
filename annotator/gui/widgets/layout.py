"""Box layout helpers."""

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout, QWidget


def create_column(*widgets: QWidget | None, margin: int = 0, spacing: int = 0) -> QWidget:
    """Return a widget with `widgets` stacked vertically. `None` adds a stretch."""
    return _create_box(QVBoxLayout(), widgets, margin, spacing)


def create_row(*widgets: QWidget | None, margin: int = 0, spacing: int = 6) -> QWidget:
    """Return a widget with `widgets` laid out horizontally. `None` adds a stretch."""
    return _create_box(QHBoxLayout(), widgets, margin, spacing)


def insert_in_order(layout: QBoxLayout, widget: QWidget, order: int) -> None:
    """Insert `widget` before the first widget with a higher `order`."""
    widget.setProperty("order", order)
    items = (layout.itemAt(index) for index in range(layout.count()))
    others = [item.widget() for item in items if item is not None]
    index = sum((other.property("order") or 0) <= order for other in others if other is not None)
    layout.insertWidget(index, widget)


def _create_box(
    layout: QBoxLayout, widgets: tuple[QWidget | None, ...], margin: int, spacing: int
) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for widget in widgets:
        if widget is None:
            layout.addStretch(1)
        else:
            layout.addWidget(widget)
    return box
