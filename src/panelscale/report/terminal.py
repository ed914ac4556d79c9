"""The top of the report as plain text."""

from collections.abc import Sequence
from textwrap import fill

from panelscale.report.blocks import Chapter, Text

_WIDTH = 88


def format_findings(chapters: Sequence[Chapter], notices: Sequence[Text] = ()) -> str:
    paragraphs = [fill(notice.text, _WIDTH) for notice in notices]
    for chapter in chapters:
        if chapter.findings and not chapter.minor:
            lines = [chapter.heading, "-" * min(len(chapter.heading), _WIDTH)]
            for finding in chapter.findings:
                answer = fill(finding.answer, _WIDTH, initial_indent="  ", subsequent_indent="  ")
                lines += [finding.question, answer]
            paragraphs.append("\n".join(lines))
    # The code pages of Windows, which piped output uses, have no true minus sign.
    return "\n\n".join(paragraphs).replace("−", "-")
