"""Bytes to documents: HTML, Office files and PDF."""
