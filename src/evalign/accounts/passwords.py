"""Checking user names, and hashing passwords and the secrets of sessions and tokens."""

import re
import threading
import unicodedata
from hashlib import sha256

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from evalign.core.errors import InputError

SHORTEST_PASSWORD = 12
LONGEST_PASSWORD = 1024

_USER_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,99}")
_FEWEST_DIFFERENT = 5
_argon2 = PasswordHasher()
# Each hash takes 64 MB, so a burst of logins has to queue.
_hashing = threading.Semaphore(2)


def folded_name(name: str) -> str:
    return name.strip().lower()


def checked_name(name: str) -> str:
    """Names stay within ASCII, so that no two of them look alike."""
    if not _USER_NAME.fullmatch(folded_name(name)):
        raise InputError(
            "A user name has up to 100 of the letters a to z, digits and . _ @ + -, and starts "
            "with a letter or digit."
        )
    return folded_name(name)


def hash_new_password(password: str, name: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(
            f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters. "
            "A few unrelated words make a good one."
        )
    if folded_name(password) == name or len(set(password)) < _FEWEST_DIFFERENT:
        raise InputError("That password is too easy to guess. Choose a few unrelated words.")
    with _hashing:
        return _argon2.hash(_as_bytes(password))


def is_right(password: str, hashed: str | None) -> bool:
    """Check a password. It takes just as long for an unknown user, whose hash is None."""
    with _hashing:
        if hashed is None:
            _argon2.hash(_as_bytes(password))
            return False
        try:
            return _argon2.verify(hashed, _as_bytes(password))
        except VerifyMismatchError:
            return False


def hash_secret(secret: str) -> str:
    """Hash a random secret. Unlike a password it cannot be guessed, so a fast hash will do."""
    return sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _as_bytes(password: str) -> bytes:
    # Keyboards differ in how they compose an accented letter.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
