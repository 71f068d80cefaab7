from runner.protocol import Status
from runner.report.model import Summary


class Observer:
    """Subclass this to hear how a job is going. Every method is called on the caller's thread."""

    def notice(self, text: str) -> None:
        """Something that the user should know."""

    def transfer(self, what: str, done: int, total: int) -> None:
        """Bytes of a model download, or of the upload of local files."""

    def submitted(self, job: str) -> None:
        """From here on the job runs whether or not this process does."""

    def progress(self, status: Status) -> None:
        """Called several times a second."""

    def finished(self, summary: Summary) -> None:
        """The report has been written."""
