"""A user's text in LaTeX. It is plain ASCII, so it compiles with pdflatex and no package, whatever the text holds."""

import math
import re
import unicodedata

_PLAIN = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"{\ttfamily\char34}", "`": r"\`{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # after the `\\` that ends a row, they would be its options
    | {"–": "--{}", "—": "---{}", "‘": "`{}", "’": "'{}", "“": "``", "”": "''", "…": r"\ldots{}"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}"}
    | {"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}"}
)
_MATH = (
    {"µ": r"\mu", "±": r"\pm", "×": r"\times", "÷": r"\div", "−": "-", "≥": r"\geq", "≤": r"\leq", "≈": r"\approx"}
    | {"²": "^2", "³": "^3", "°": r"^\circ", "·": r"\cdot", "→": r"\rightarrow", "←": r"\leftarrow", "∞": r"\infty"}
    | {"†": r"^\dagger", "‡": r"^\ddagger", "™": r"^{\mathrm{TM}}", "®": r"^{\mathrm{(R)}}", "λ": r"\lambda"}
    | {"Λ": r"\Lambda"}
    | {letter: "\\" + unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
    | {letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΥΦΨΩ"}
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_WIDE = re.compile("[A-Zmw%&#@+=]")  # each is about a letter and a half


def latex_text(text: str) -> str:
    """A character that TeX's own fonts lack is spelt by its number, as `[U+6A21]`, so two names stay two."""
    parts = re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", text))  # or `--fast` would get a dash
    return "{}".join("".join(map(_character, part)) for part in parts)


def latex_letters(text: str) -> int:
    """About how many letters wide a text is, once it is set."""
    return len(text) + math.ceil(len(_WIDE.findall(text)) / 2) + 9 * latex_text(text).count("{[}U+")


def _character(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    if character in _MATH:
        return f"${_MATH[character]}$"
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        dotless = letter == "i" and _ACCENTS[marks[0]] not in "dc"
        return "\\" + _ACCENTS[marks[0]] + (r"{\i}" if dotless else f"{{{letter}}}")
    return f"{{[}}U+{ord(character):04X}{{]}}"
