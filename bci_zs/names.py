"""When two spellings are the same name."""

import unicodedata


def name_key(name: object) -> str:
    """What a class, attribute or channel is matched by: letter case and stray spaces do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())
