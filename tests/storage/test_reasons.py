from kesou.storage.reasons import Reason, code_of
from kesou.storage.sql import new_connection
from kesou.storage.wordings import MAX_PARAMETERS, WORDINGS, worded, worded_macro


def test_every_reason_is_worded_in_both_languages_and_alike_in_sql():
    assert set(WORDINGS) == set(Reason)
    reasons = [code.of(*[f"{{it's {n}}}" for n in range(MAX_PARAMETERS)]) for code in Reason]
    assert list(map(code_of, reasons)) == list(Reason)
    assert not any(worded(reason, "zh").isascii() for reason in reasons)
    reasons.append("a message {of} the system's")
    found = (
        new_connection()
        .execute(worded_macro())
        .execute("SELECT _worded(r) FROM unnest(?) AS t(r)", [reasons])
        .fetchall()
    )
    assert [words for (words,) in found] == list(map(worded, reasons))
