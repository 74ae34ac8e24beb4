"""Office's equations, written on one line as a person would type them: `1/30`, `(a+b)/2`, `∫_0^1 x`."""

import re
from typing import Any

from ingestion.parsers.marks import raised

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def linear(element: Any) -> str:
    if element is None:
        return ""
    name = element.tag.removeprefix(M) if isinstance(element.tag, str) else ""
    base, below, above = (linear(element.find(M + part)) if name in _SCRIPTED else "" for part in ("e", "sub", "sup"))
    match name:
        case "t":
            return element.text or ""
        case "f":
            return f"{_term(linear(element.find(M + 'num')))}/{_term(linear(element.find(M + 'den')))}"
        case "sSup":
            return base + raised(above, "")
        case "sSub" | "sSubSup":
            return base + _scripts(below, above)
        case "sPre":
            return f"{_scripts(below, above)} {base}"
        case "nary":
            return f"{_setting(element, 'chr', '∫')}{_scripts(below, above)} {base}"
        case "rad":
            return f"{raised(linear(element.find(M + 'deg')), '')}√{_term(base)}"
        case "d":
            inner = _setting(element, "sepChr", "|").join(map(linear, element.findall(M + "e")))
            return _setting(element, "begChr", "(") + inner + _setting(element, "endChr", ")")
        case "limLow" | "limUpp":
            return f"{base}{'_' if name == 'limLow' else '^'}{_term(linear(element.find(M + 'lim')))} "
        case "m" | "eqArr":
            return "; ".join(filter(None, map(linear, element)))
        case "mr" | "func" | "oMathPara":
            return (", " if name == "mr" else " ").join(filter(None, map(linear, element)))
    return "" if name.endswith("}del") else _side_by_side([(child.tag, linear(child)) for child in element])


_SCRIPTED = {"sSup", "sSub", "sSubSup", "sPre", "nary", "rad", "limLow", "limUpp"}


def _side_by_side(parts: list[tuple[str, str]]) -> str:
    """A fraction must not join its neighbours: one and a half is `1 1/2`."""
    text, was_fraction = "", False
    for tag, part in (one for one in parts if one[1]):
        is_fraction = tag == M + "f"
        text += " " * ((is_fraction or was_fraction) and text[-1:].isalnum() and part[0].isalnum()) + part
        was_fraction = is_fraction
    return text


def _term(text: str) -> str:
    return text if re.fullmatch(r"[\w.,]*|\([^()]*\)", text) else f"({text})"


def _scripts(below: str, above: str) -> str:
    return (below and f"_{_term(below)}") + (above and f"^{_term(above)}")


def _setting(element: Any, name: str, default: str) -> str:
    found = element.find(f"{element.tag}Pr/{M}{name}")
    return default if found is None else found.get(M + "val", "")
