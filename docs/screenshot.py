"""Remake docs/report.png: the top of the demo's report, as Chromium shows it."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from featroles.cli.main import main

WIDTH = 1000

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder) / "report.html"
    main(["demo", "--html", str(report)])
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
    )
    page = browser.new_page(viewport={"width": WIDTH, "height": 800})
    page.goto(report.as_uri())
    height = page.locator("section:has(.fr-grid)").bounding_box()["y"] - 1
    picture = page.screenshot(
        full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height}
    )

# A palette keeps the file small.
image = Image.open(io.BytesIO(picture)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
image.save(Path(__file__).with_name("report.png"), optimize=True)
