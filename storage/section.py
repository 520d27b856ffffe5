"""The base of every group of settings."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Declare a setting once, as `name: Annotated[type, Meta(description=...)] = default`."""
