"""A one-line job for a fleet of containers."""

from tests.image.commands import runner


def apply(cloud, folder, *options, text="The old dog sleeps."):
    """The report goes to out.html in `folder`."""
    (folder / "text.txt").write_text(text)
    (folder / "list.txt").write_text("POS\ttext.txt\n")
    spec = folder / "spec.yaml"
    spec.write_text("input: list.txt\noutput: out.html\nfleet: {provider: aws}\n")
    return runner(cloud, "apply", spec, *options)
