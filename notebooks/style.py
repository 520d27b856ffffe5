"""Plots whose Chinese labels render on any machine, and tables that cut nothing off."""

import warnings

import matplotlib.pyplot as plt
import pandas
from IPython.display import HTML, display
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from matplotlib_inline.backend_inline import set_matplotlib_formats

from kesou.storage.url_patterns import readable

CHINESE_FONTS = ["Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei"]
# A long address wraps, and leaves the other columns their room.
TABLE_STYLE = """<style>
table.dataframe td, table.dataframe thead th { text-align: left !important; }
table.dataframe td { max-width: 28em; overflow-wrap: break-word; word-break: keep-all; }
</style>"""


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
    for option, value in {"max_colwidth": None, "max_columns": None, "max_rows": 200, "precision": 3}.items():
        pandas.set_option(f"display.{option}", value)
    display(HTML(TABLE_STYLE))  # type: ignore[no-untyped-call]


def show(table: pandas.DataFrame, if_empty: str) -> pandas.DataFrame | None:
    """For a cell's last line: the table, with blanks for nulls and readable addresses, or a message if it is empty."""
    if table.empty:
        print(if_empty)
        return None
    return table.astype(object).where(table.notna(), "").map(lambda v: readable(v) if isinstance(v, str) else v)


def whole_ticks(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def plain_ticks(*axes: Axis) -> None:
    """For a log scale, whose own labels are TeX."""
    for axis in axes:
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def mark_threshold(axes: Axes, value: float) -> None:
    axes.axvline(value, color="crimson", linestyle="--", label=f"阈值 {value:.3g}")
