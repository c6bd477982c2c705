"""Turn any text into ASCII that every LaTeX engine sets as that text, with no extra package."""

import re
import unicodedata

from compose.text._interface import nfc

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
            "varsigma sigma tau upsilon phi chi psi omega "
            "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
        ),
        strict=True,
    )
)
_MATH = _GREEK | {
    "×": "times", "÷": "div", "±": "pm", "·": "cdot", "∘": "circ", "⊙": "odot", "⊗": "otimes",
    "⊕": "oplus", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "√": "surd",
    "→": "rightarrow", "←": "leftarrow", "↔": "leftrightarrow", "↑": "uparrow", "↓": "downarrow",
    "ℓ": "ell", "∈": "in", "†": "dagger", "‡": "ddagger",
}  # fmt: skip
_NAMED = {
    "\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless",
    ">": "textgreater", "|": "textbar", "`": "textasciigrave", "–": "textendash",
    "—": "textemdash", "‘": "textquoteleft", "’": "textquoteright", "“": "textquotedblleft",
    "”": "textquotedblright", "…": "dots", "°": "textdegree", "§": "S", "£": "pounds",
    "€": "texteuro", "©": "copyright", "®": "textregistered", "™": "texttrademark", "ß": "ss",
    "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i",
    "¡": "textexclamdown", "¿": "textquestiondown",
}  # fmt: skip
_REPLACEMENTS = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    # After \\ or a rule, a bare [ or * would be read as an argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: rf"\{name}{{}}" for character, name in _NAMED.items()},
    **{character: rf"\ensuremath{{\{name}}}" for character, name in _MATH.items()},
    "⁄": "/",
    "−": r"\ensuremath{-}",
    '"': r"\texttt{\char34}",  # The default text font has no straight quotation mark.
}
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d",
    "\u0327": "c",
}  # fmt: skip
_LIGATURE = re.compile(r"([-',])(?=\1)")


def escape(text: str) -> str:
    """Escape one line. A character that plain LaTeX has no glyph for is shown as its code point."""
    return _LIGATURE.sub(r"\1{}", "".join(map(_character, nfc(text))))


def _character(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if character.isascii():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        # Marks below go on last: an accent above can only be set on a bare letter.
        for mark in reversed(marks):
            base = rf"\{_ACCENTS[mark]}{{{base}}}"
        return base
    simpler = unicodedata.normalize("NFKC", character)
    if simpler != character:
        kind = unicodedata.decomposition(character).partition(" ")[0]
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind, "")
        return f"{command}{{{escape(simpler)}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
