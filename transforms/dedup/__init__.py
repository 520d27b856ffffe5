"""The dedup stage: exact and near duplicates."""
