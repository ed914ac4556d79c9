"""A small copy of the knee study, from an empty folder to the report, in the browser alone."""

import io
import zipfile

import numpy as np
import pandas as pd

from tests.browsers import LAPTOP, OrganiserPage
from tests.databases import only_on
from tests.studies import PATIENT, draw_cases, free_port, shade

CASES = 10
KEPT = ["severity", "JSW", "POP", "KL"]
DISPUTED = 4


def write_questions(organiser):
    organiser.inspect()
    organiser.press("Choose a template")
    organiser.inspect()
    organiser.press("Knee osteoarthritis")
    for box in organiser.page.get_by_role("checkbox").all():
        if box.get_attribute("aria-label").removeprefix("Tick ") not in KEPT:
            box.check()
    organiser.press("Remove the ticked questions")
    organiser.sees("Removed 16 questions.")
    organiser.inspect()
    for name in KEPT:
        organiser.press(f"Edit {name}")
        organiser.fill({"Seconds": 0, "Warm-up": 0, "Hidden repeats": 0, "group": "assessors"})
        if name in ("severity", "KL"):
            organiser.inspect()
        organiser.press("Save")
        organiser.sees("Saved.")
    organiser.press("Edit title")
    organiser.fill({"Title": "Small knee study"})
    organiser.inspect()
    organiser.press("Save")


def add_and_check_pictures(organiser, pictures, table):
    organiser.press("Next: add cases")
    (pictures / "notes.doc").write_text("no picture")
    organiser.choose("Choose a folder", pictures)
    organiser.choose("Choose a table", table)
    organiser.press("Add to the study")
    organiser.sees(f"Added {CASES} cases")
    organiser.sees("notes.doc")
    organiser.inspect()
    organiser.press("Next: check pictures")
    organiser.press("Select all")
    organiser.inspect()
    organiser.press("Mask or crop")
    organiser.drag(-0.01, -0.01, 1.01, 0.2)
    organiser.inspect()
    organiser.press(f"Apply to {CASES} pictures")
    organiser.sees(f"Masked or cropped: {CASES} cases.")
    organiser.press("I have checked this page")
    organiser.press("Next: try it and open it")


def judge(page, lenient):
    """From the screen alone: brighter is worse, and has the narrower joint space."""
    item = None
    while item := page.wait("ready", "done", past=item):
        numbers = []
        for picture in page.pictures():
            height, width = picture.shape
            assert picture[height // 10, width // 2] == 0, "masked"
            assert picture[height // 2, width // 20] > 240, "shown as a right side"
            numbers.append(round((int(picture[height // 2, width // 2]) - shade(0)) / 12))
        prompt = page.page.locator("#prompt").inner_text()
        if len(numbers) == 2:
            key = (
                "ArrowLeft" if (numbers[0] > numbers[1]) == ("trouble" in prompt) else "ArrowRight"
            )
        elif "Kellgren" in prompt:
            key = str(numbers[0] // 2 - (lenient and numbers[0] == DISPUTED))
        else:
            key = "y" if numbers[0] > 6 + lenient else "n"
        page.page.keyboard.press(key)


@only_on("sqlite")
def test_from_an_empty_folder_to_the_report(tmp_path, serve, new_page, rater):
    server = serve(tmp_path / "new", free_port())
    organiser = OrganiserPage(new_page(LAPTOP), server.organiser_link)
    write_questions(organiser)
    add_and_check_pictures(organiser, *draw_cases(tmp_path / "pictures", CASES))

    organiser.press("Preview as a rater")
    organiser.press("Start")
    organiser.sees("Which knee causes")
    organiser.inspect()
    organiser.press("Leave the preview")
    organiser.press("Open the study")
    organiser.sees("The study is open.")
    organiser.press("Invite raters")
    organiser.fill({"Names": "Rater A\nRater B"})
    organiser.page.get_by_label("Group", exact=True).fill("assessors")
    organiser.press("Make their links")
    organiser.inspect()
    for name in ("Rater A", "Rater B"):
        link = organiser.page.get_by_label(name, exact=True).input_value()
        judge(rater(link, hurried=True), lenient=name == "Rater B")

    organiser.go("Progress")
    organiser.sees("Rater B")
    organiser.go("Consensus")
    organiser.inspect()
    organiser.press("Settle KL")
    organiser.inspect()
    organiser.page.get_by_role("button", name="2", exact=True).click()
    organiser.sees("Every disagreement so far is settled.")
    organiser.go("Overview")
    organiser.press("Close the study")
    organiser.sees("The study is closed")
    organiser.inspect()
    organiser.press("Go to the report")
    organiser.press("Make the report")
    organiser.sees("View the report")
    organiser.inspect()
    organiser.press("View the report")
    report = organiser.page.locator("body").inner_text()
    assert all(words in report for words in ["Small knee study", *KEPT])
    assert PATIENT not in organiser.page.content()

    organiser.page.goto(organiser.home + "downloads")
    organiser.inspect()
    with zipfile.ZipFile(organiser.download("Download the answers")) as answers:
        pairs, cases = (
            pd.read_csv(io.BytesIO(answers.read(name))) for name in ("comparisons.csv", "cases.csv")
        )
    assert len(pairs) == 2 * 2 * CASES * 3 // 2
    left_is_worse = pairs["left"] > pairs["right"]
    assert (
        ((pairs["choice"] == "left") == left_is_worse) == (pairs["question"] == "severity")
    ).all()
    assert cases["KL"].tolist() == (np.arange(CASES) // 2).tolist()
