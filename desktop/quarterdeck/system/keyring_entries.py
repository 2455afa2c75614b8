"""Our entries in the system keyring. Each call blocks, and a locked keyring asks the person first."""

from contextlib import suppress

UNLOCK_SECONDS = 60
_SERVICE = "quarterdeck"


def save_entry(name: str, text: str) -> bool:
    """False where there is no keyring that keeps it."""
    import keyring

    with suppress(Exception):  # each backend fails in its own way
        keyring.set_password(_SERVICE, name, text)
        return read_entry(name) == text  # a keyring that is switched off takes anything and keeps nothing
    return False


def read_entry(name: str) -> str | None:
    import keyring

    with suppress(Exception):
        return keyring.get_password(_SERVICE, name)
    return None


def remove_entry(name: str) -> None:
    import keyring

    with suppress(Exception):
        keyring.delete_password(_SERVICE, name)
