import re
import subprocess

from playwright.sync_api import expect

from tests.databases import only_on
from tests.studies import COMMAND

COMPILING_MS = 600_000


@only_on("sqlite")
def test_the_demo_leads_from_judging_to_the_report(rater, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([*COMMAND, "demo", "--no-browser"], stdout=subprocess.PIPE) as demo:
        try:
            page, item = rater(demo.stdout.readline().decode().split()[-1], hurried=True), None
            while item := page.wait("ready", "done", past=item):
                is_pair = page.page.locator(".pane").count() == 2
                page.page.keyboard.press("ArrowLeft" if is_pair else "2")
            page.page.get_by_role("link", name="See the report").click()
            heading = page.page.get_by_role("heading", level=1)
            expect(heading).to_have_text(
                re.compile("Demonstration|could not"), timeout=COMPILING_MS
            )
            expect(page.page.locator("body")).to_contain_text("from 7 raters")
            expect(page.page.locator("body")).to_contain_text("simulated", ignore_case=True)
        finally:
            demo.kill()
