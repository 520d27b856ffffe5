"""Word, PowerPoint and Excel files, and those of WPS."""

from kesou.transforms.reading.office.office_file import read_office

__all__ = ["read_office"]
