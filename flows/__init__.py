"""Prefect flows that wire the stages together."""

import os

# Prefect reports usage as it is imported, so this must come first.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
