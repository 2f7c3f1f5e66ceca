"""Pages from the templates in this folder. Users' text is escaped, so it stays text."""

import jinja2

from probing.report.cells import cell


def render(template: str, **values: object) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    pages.filters["cell"] = cell
    return pages.get_template(template).render(**values)
