"""Who may see what: accounts, sessions, the rights of folders, and the log of their use."""
