"""The parameters of reading a page's layout, for PDFs and scans. Lengths are in ems unless they say otherwise."""

from typing import NamedTuple


class LayoutParams(NamedTuple):
    # Tables. Word leaves one em between the texts of two full cells, and a space is at most half of one.
    cell_gap: float = 0.75
    max_row_pitch: float = 4.5
    alignment: float = 0.6  # how far apart the edges or middles of one column's cells may be
    max_row_ink: float = 0.8  # the share of a row's width that its text may take
    max_columns: int = 100

    # Paragraphs. A justified line may stop short by a character and the punctuation that must stay with it.
    margin_slack: float = 2.2
    min_wrapped_width: float = 12
    max_line_pitch: float = 2.6
    max_indent: float = 3.5
    heading_scale: float = 1.15  # of the usual size
    max_heading_characters: int = 60
    max_ruby_gap: float = 0.6  # between a character and the pinyin over it
    max_ruby_scale: float = 0.9
    min_toned_share: float = 0.25  # of the syllables, since a subscript over the next line looks like one too

    # Margins, as shares of the page's height, and of the pages. Books alternate two running heads.
    margin: float = 0.12
    page_number_margin: float = 0.2
    min_running_share: float = 0.4
    head_clearance: float = 0.7  # a running head's rule is this near

    # Raised and lowered text, from TeX's parameters for Computer Modern, which Word's are close to. A displayed
    # fraction's parts are 0.68 off the baseline; in text the denominator is 0.34 below it, a subscript at most 0.25.
    line_pitch: float = 0.95
    min_shift: float = 0.08
    min_full_size_shift: float = 0.3
    min_denominator_drop: float = 0.3
    script_scale: float = 0.85
    max_size_ratio: float = 6  # of two texts in one line
    space: float = 0.21
    ascent: float = 0.85
    descent: float = 0.18
    min_blank_width: float = 1.5
    max_blank_drop: float = 0.35
    max_insertion_gap: float = 1.2  # between a line's words and a value or picture that was drawn apart from them
    max_inline_height: float = 3.6  # of a picture that stands for a formula

    # Braces and matrices. A brace is centred on the axis of the line that it stands in.
    min_brace_height: float = 1.7
    axis_height: float = 0.27
    same_level: float = 0.3
    min_row_pitch: float = 0.9
    max_case_gap: float = 4  # between a case and its condition
    min_matrix_gap: float = 0.45  # between columns, and wider than the space around an operator

    # Recognised text. A column of prose has a few long lines, which a table's column has not.
    min_prose_width: float = 11
    min_prose_lines: int = 3
    max_crossing_share: float = 0.2  # of the long lines, the titles and footers that cross a gutter
    max_overrun: float = 0.2  # the share of a line that may run over into the next column
    em_per_height: float = 0.75  # a box is higher than its characters
    heading_height: float = 1.4  # of the usual; a line with a fraction is high too
    max_rise: float = 1.6  # of a formula's top row over its line, in heights of the line

    # Figures.
    min_figure_points: float = 24
    max_rule_points: float = 2
    path_gap_points: float = 4  # paths that are this near are one drawing
    max_label_characters: int = 4
    label_distance: float = 1.2

    # Watermarks. The text layer of a crooked scan slants by less.
    max_slant_degrees: float = 10
    min_watermark_points: float = 14
    faint: float = 0.45  # the most that a watermark darkens the paper

    # Pages that need OCR. A scan may carry a scanner's stamp or a typed heading, and outlined text is many paths.
    max_scan_characters: int = 120
    min_scan_cover: float = 0.25
    min_outlines: int = 60
    max_nonsense_share: float = 0.08
    max_unknown_runs: int = 10
    min_common_share: float = 0.45  # of the ideographs, those in GB 2312
    max_cropped_share: float = 0.25  # of a scan; if its page's edges cut off more, the rest may be another page


LAYOUT = LayoutParams()
