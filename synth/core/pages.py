"""Reports as single HTML files, with no scripts and nothing to fetch."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def embedded_jpeg(content: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def html_table(headings: Sequence[str], rows: Sequence[str], style: str) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    return (
        f"<div class='scroll'><table class='{style}'><thead><tr>{head}</tr></thead>"
        f"<tbody>{''.join(rows)}</tbody></table></div>"
    )


def html_page(title: str, body: Iterable[str], own_style: str) -> str:
    """`body` is HTML, in which the caller has escaped all text."""
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8") + own_style
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style></head>\n<body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )
