"""The bundled Korean font: Pretendard 1.3.9, unmodified. Its licence is beside the font file."""

import re
from pathlib import Path

from matplotlib.artist import Artist
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.text import Text

FONT_FAMILY = "Pretendard (mazelib)"
FONT_PATH = Path(__file__).parents[1] / "fonts" / "Pretendard-Regular.otf"

# One file is registered for both weights, or matplotlib would log a warning for each bold text.
fontManager.ttflist += [
    FontEntry(fname=str(FONT_PATH), name=FONT_FAMILY, weight=weight, size="scalable") for weight in (400, 700)
]


def add_korean_fallback_font(artist: Artist) -> None:
    """Let every text fall back on the Korean font. Latin, Greek and minus signs keep their own."""
    for text in artist.findobj(Text):
        other_families = [family for family in text.get_fontfamily() if family != FONT_FAMILY]
        # In a text that contains mathtext, matplotlib uses only the first font.
        is_primary = (
            text.get_parse_math() and "$" in text.get_text() and re.search("[가-힣]", text.get_text())
        )
        text.set_fontfamily([FONT_FAMILY, *other_families] if is_primary else [*other_families, FONT_FAMILY])
