"""Turn experts' grades and paired comparisons into measurements."""

from lazy_loader import attach_stub

__version__ = "0.2.0"

# The public names are listed in __init__.pyi. Each loads on first use, so importing is quick.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
