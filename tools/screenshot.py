"""Photograph a report with some rows open: python -m tools.screenshot REPORT.html OUT.png"""

import argparse
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE_FLAGS) as browser,
    ):
        yield browser


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument(
        "--open",
        nargs="*",
        default=["POS", "DEPENDENCY", "ToImage"],
        metavar="OPERATION",
        help="open the first row of each",
    )
    parser.add_argument("--width", type=int, default=1100)
    parser.add_argument("--height", type=int, default=1600, help="cut a longer page here")
    parser.add_argument("--scale", type=float, default=1.5)
    parser.add_argument("--dark", action="store_true")
    arguments = parser.parse_args()
    with chromium() as browser:
        page = browser.new_page(
            viewport={"width": arguments.width, "height": arguments.height},
            device_scale_factor=arguments.scale,
            color_scheme="dark" if arguments.dark else "light",
        )
        page.goto(arguments.report.resolve().as_uri())
        for operation in arguments.open:
            rows = page.locator(f'details:has(b:text-is("{operation}:"))')
            rows.evaluate_all("rows => rows[0]?.setAttribute('open', '')")
        height = min(arguments.height, page.evaluate("document.body.offsetHeight"))
        page.set_viewport_size({"width": arguments.width, "height": height})
        page.screenshot(path=arguments.picture)


if __name__ == "__main__":
    main()
