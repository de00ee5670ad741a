"""Self-contained pages, from the templates. Every value is escaped unless it is `Markup`."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from harray.runtime.storage.outputs import GENERATOR


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("harray.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def page(
    template: str, title: str, subject: str, finding: str, notes: Sequence[str], **values: Any
) -> str:
    """`subject` is a digest of what it shows, by which a command knows its own page again.
    `finding` is the sentence that it opens with."""
    about = {"title": title, "subject": subject, "finding": finding, "notes": notes}
    return (
        _templates().get_template(template).render(generator=Markup(GENERATOR), **about, **values)
    )
