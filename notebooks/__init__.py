"""The analysts' notebooks, which `kesou notebooks` copies into a workspace."""
