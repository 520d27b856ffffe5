"""Passwords: which are taken, and how they are kept."""

import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from kesou.storage.reasons import Reason
from kesou.storage.wordings import Refusal

LEAST_CHARACTERS, MOST_CHARACTERS = 8, 256
FIRST_PASSWORD_CHARACTERS = 12

# OWASP's setting for Argon2id, which lets a small server sign a whole staff in at eight o'clock.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def hashed(password: str, name: str) -> str:
    """Raises for a password that is too short, too long or easy to guess."""
    from zxcvbn.frequency_lists import FREQUENCY_LISTS

    if not LEAST_CHARACTERS <= len(password) <= MOST_CHARACTERS:
        raise Refusal(Reason.PASSWORD_LENGTH.of(LEAST_CHARACTERS, MOST_CHARACTERS))
    plain = password.lower()
    if plain == name.lower() or len(set(plain)) < 3 or plain in FREQUENCY_LISTS["passwords"]:
        raise Refusal(Reason.COMMON_PASSWORD)
    return _HASHER.hash(_bytes(password))


def matches(stored: str | None, password: str) -> bool:
    """It takes as long with nothing stored, so that the time does not tell whether an account exists."""
    try:
        return _HASHER.verify(stored or _decoy(), _bytes(password)) and bool(stored)
    except (VerificationError, InvalidHashError):
        return False


def first_password() -> str:
    return "".join(secrets.choice(_UNMISTAKABLE) for _ in range(FIRST_PASSWORD_CHARACTERS))


@cache
def _decoy() -> str:
    return _HASHER.hash(secrets.token_bytes())


def _bytes(password: str) -> bytes:
    return password.encode("utf-8", "surrogatepass")
