"""The join stage: pages that are one document become one result."""
