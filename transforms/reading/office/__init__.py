"""Word, PowerPoint and Excel files, and those of WPS."""
