"""The one exception that users are meant to see."""


class KesouError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the next step."""
