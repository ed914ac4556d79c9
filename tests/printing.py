import re


def main_pages(page):
    """How many sheets of A4 the open report takes without its appendix."""
    hidden = page.add_style_tag(content="#appendix { display: none }")
    pages = all_pages(page)
    hidden.evaluate("style => style.remove()")
    return pages


def all_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))
