"""Retake the pictures in docs/images, on the sample company's tour: `python -m scripts.screenshots`."""

from pathlib import Path

from scripts.stack import running
from tests.web.browser import launched, on_canvas, sign_in, take_step, watched

IMAGES = Path(__file__).parents[1] / "docs/images"
WIDTH = 1360


def main() -> None:
    with (
        launched() as chromium,
        running("--demo") as stack,
        watched(chromium, stack.url, reduced_motion="reduce") as page,
    ):
        sign_in(page, stack)
        while page.request.get("/api/v1/status").json()["pending"]:
            page.wait_for_timeout(500)
        page.set_viewport_size({"width": WIDTH, "height": 760})
        take_step(page)
        on_canvas(page, "cy.nodes().length")
        page.screenshot(path=IMAGES / "answer.png")
        page.set_viewport_size({"width": WIDTH, "height": 1150})
        take_step(page)
        page.get_by_text("The case of").first.wait_for()
        page.screenshot(path=IMAGES / "change.png")


if __name__ == "__main__":
    main()
