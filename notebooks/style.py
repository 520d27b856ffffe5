"""Plots whose Chinese labels render on any machine."""

import warnings

import matplotlib.pyplot as plt
from matplotlib import font_manager
from matplotlib_inline.backend_inline import set_matplotlib_formats

CHINESE_FONTS = ["Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei"]


def use() -> None:
    # Text stays text in the SVG, so the browser draws it with its own fonts, even if this machine has none.
    set_matplotlib_formats("svg")
    warnings.filterwarnings("ignore", "Glyph .* missing")
    installed = set(font_manager.get_font_names())
    plt.rcParams.update(
        {
            "svg.fonttype": "none",
            "font.family": [*(font for font in CHINESE_FONTS if font in installed), "sans-serif"],
            # Titles hold TeX, which is not matplotlib's to read.
            "text.parse_math": False,
            "figure.figsize": (8, 4),
            "axes.spines.top": False,
            "axes.spines.right": False,
        }
    )
