"""Failures that reach the user as a sentence, never as a traceback."""


class RunnerError(Exception):
    """The job could not finish."""

    exit_status = 1


class UsageError(RunnerError):
    """The spec, list or command is at fault, and nothing was started."""

    exit_status = 2


class BackendError(RunnerError):
    """The queue, store or fleet failed; trying again may work."""

    is_lasting = False


class CredentialsError(BackendError):
    is_lasting = True


class DocumentError(Exception):
    """One document cannot be processed, however often it is tried. The text is its row's cause."""
