"""Formulas in squeezed query text, and the other ways in which pages spell them."""

import re

_OPERAND = r"[a-z\dα-ω.()\[\]|'∞°]"
_OPERATOR = r"[=+^_<>\\≤≥≠±×÷√∈∩∪⊥∥]"
# A hyphen, slash or star alone makes no formula: 2024-2025, TCP/IP.
FORMULA = re.compile(
    rf"(?<!{_OPERAND})(?:{_OPERAND}|[-/*])*+{_OPERATOR}(?:{_OPERAND}|{_OPERATOR}|[-/*])*[a-z\dα-ω)\]|∞°]"
)


def spellings(run: str) -> tuple[str, ...]:
    return (run,)
