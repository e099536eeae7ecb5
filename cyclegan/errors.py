"""Errors that are the user's to fix."""


class TranslatorError(Exception):
    """A bad checkpoint, setting or picture. The message names the cause and the way out."""


class Diverged(TranslatorError):
    """Training produced losses or weights that are no longer usable."""
