"""`kesou report`: one page, in Chinese, for a head of department."""
