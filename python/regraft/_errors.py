class Error(Exception):
    """Bad input of any kind. The message is the one that the command line prints."""

    __module__ = "regraft"
