"""Report a missing display, or a missing Linux system library that Qt links to."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from annotator.runtime.errors import InputError

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1"
)
FEDORA_PACKAGES = (
    "libglvnd-egl libglvnd-glx fontconfig dbus-libs libxkbcommon-x11 xcb-util-cursor "
    "xcb-util-wm xcb-util-keysyms"
)


@contextmanager
def explain_missing_libraries() -> Iterator[None]:
    """Convert a shared library load error to an `InputError` that names the packages."""
    try:
        yield
    except (ImportError, OSError) as error:
        library, _, cause = str(error).partition(": ")
        if "cannot open shared object file" not in cause:
            raise
        raise InputError(
            f"Qt needs the system library {library}. "
            f"On Debian or Ubuntu: sudo apt install {DEBIAN_PACKAGES}  "
            f"On Fedora: sudo dnf install {FEDORA_PACKAGES}"
        ) from None


def require_display() -> None:
    """Raise `InputError` where Qt would abort: without a display or the X11 libraries."""
    platform = os.environ.get("QT_QPA_PLATFORM")
    if sys.platform != "linux" or platform not in (None, "", "xcb"):
        return
    if not platform and os.environ.get("WAYLAND_DISPLAY"):
        return
    if not os.environ.get("DISPLAY"):
        raise InputError(
            "the window needs a display, and DISPLAY is not set; "
            "the commands that annotator --help lists work without one"
        )
    pyside = find_spec("PySide6")
    assert pyside is not None and pyside.origin is not None
    for plugin in Path(pyside.origin).parent.glob("Qt/plugins/platforms/libqxcb.so"):
        with explain_missing_libraries():
            ctypes.CDLL(str(plugin))
