"""The diagram's colors. Each state also has a distinct shape, so none depends on color."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Theme:
    """Colors in `#rrggbb` format, named by purpose."""

    background: str
    word: str
    arc: str
    muted: str
    faint: str
    predicted: str
    warning: str
    error: str
    enhanced: str
    accent: str
    highlight: str
    annotators: tuple[str, ...]

    def get_annotator_color(self, index: int) -> str:
        """Return the color of the compared annotation at `index`."""
        return self.annotators[index % len(self.annotators)]


LIGHT = Theme(
    background="#ffffff",
    word="#171c26",
    arc="#39424f",
    muted="#68727f",
    faint="#b9c0ca",
    predicted="#6d55b3",
    warning="#a96400",
    error="#c62839",
    enhanced="#0d7d72",
    accent="#2563d9",
    highlight="#ffe894",
    annotators=("#1d5fd6", "#c2500a", "#8a3fc2", "#0d7d72", "#b3236f"),
)

DARK = Theme(
    background="#181b20",
    word="#eef1f6",
    arc="#c5ccd8",
    muted="#929caa",
    faint="#515a68",
    predicted="#b3a0ea",
    warning="#edb04e",
    error="#ff7b87",
    enhanced="#54c9bb",
    accent="#6ea4ff",
    highlight="#584816",
    annotators=("#7db0ff", "#ffa366", "#cf9cf7", "#54c9bb", "#f78ac0"),
)


def blend_colors(background: str, color: str, opacity: float) -> str:
    """Return `color` composited over `background` with the given `opacity`."""
    pairs = zip(bytes.fromhex(background[1:]), bytes.fromhex(color[1:]), strict=True)
    return "#" + bytes(round(old + (new - old) * opacity) for old, new in pairs).hex()
