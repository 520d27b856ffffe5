"""The extract stage: raw pages to documents."""
