"""Text and tables as LaTeX that is all ASCII."""

from collections.abc import Iterable

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

# LaTeX's default font has other signs in their places.
_MISSING = {ord("<"): r"\textless", ord(">"): r"\textgreater", ord("|"): r"\textbar"}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, _MISSING), "defaults"],
    replacement_latex_protection="braces-after-macro",
    unknown_char_policy=lambda character: f"[U+{ord(character):04X}]",
    unknown_char_warning=False,
)


def latex_text(text: str) -> str:
    """A character that LaTeX has no name for is shown by its code point."""
    # The braces keep a leading [ or * from being read as an argument of the line break before it.
    return f"{{{_ENCODER.unicode_to_latex(' '.join(text.split()))}}}"


def booktabs(columns: int, *blocks: Iterable[Iterable[str]]) -> str:
    """Blocks of rows of LaTeX, with a rule between them."""
    body = "\\midrule\n".join("".join(f"{' & '.join(row)} \\\\\n" for row in block) for block in blocks)
    return f"\\begin{{tabular}}{{l{'r' * (columns - 1)}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
