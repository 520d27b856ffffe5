"""Resident ID numbers (GB 11643), mobile numbers and bank cards, as patterns that Python and DuckDB both read."""

_PROVINCE = "(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])"
_DAY = "(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])"
_BIRTHDAY = f"(?:19|20)[0-9]{{2}}{_DAY}"
# The check digit is not tested: a mistyped number still tells who is meant.
ID_NUMBER = f"{_PROVINCE}[0-9]{{4}}[ -]?{_BIRTHDAY}[ -]?[0-9]{{3}}[0-9Xx]"
# Before 1999 it had no century and no check digit. One in a hundred of all numbers of that length looks like one.
OLD_ID_NUMBER = f"{_PROVINCE}[0-9]{{6}}{_DAY}[0-9]{{3}}"
MOBILE_NUMBER = "1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}"
BANK_CARD = "62[0-9]{2}(?: ?[0-9]{4}){3}(?: ?[0-9]{3})?"  # UnionPay
# Not inside a hash or a longer number, though an escape such as %E5 may stand right before it.
ID_IN_ADDRESS = f"(?:[^0-9a-fA-F]|%[0-9A-F]{{2}}){ID_NUMBER}(?:[^0-9a-fA-F]|$)"
WITHHELD = "(withheld)"

# Addresses, and what people typed, are recorded before any screen sees them, so the views mask them.
MASKING_MACROS = {
    name: f"CREATE OR REPLACE MACRO {name}(value) AS {body}"
    for name, body in {
        "_masked_url": f"if(regexp_matches(value, '{ID_IN_ADDRESS}'), "
        f"regexp_extract(value, '^[^/]*//[^/]*') || '/{WITHHELD}', value)",
        "_masked_text": f"regexp_replace(value, '{ID_NUMBER}', repeat('*', 18), 'g')",
    }.items()
}
