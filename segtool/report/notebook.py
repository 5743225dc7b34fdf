"""A result as a notebook shows it."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Template

from segtool.data.arrays import UInt8
from segtool.data.class_rows import ClassRow
from segtool.report.pictures import encode

UNITS = {"um2": "µm²", "um3": "µm³", "m2": "m²", "px": "px"}
# The two classes keep Jupyter's MathJax, old and new, from taking a name between dollar signs for a formula.
PAGE = """<div class="tex2jax_ignore mathjax_ignore" style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">
<img alt="The image with its classes" style="max-width:min(100%,512px)" src="data:image/jpeg;base64,{{ picture }}">
<div><table><tr><th>Class</th><th>Name</th><th>Share</th><th>Size</th><th>Regions</th></tr>
{% for row in classes %}<tr><td><span style="color:{{ row.colour }}">■</span> {{ row.id }}</td><td>{{ row.name }}</td>
<td>{{ "{:.1%}".format(row.share) }}</td><td>{{ "{:,.7g}".format(row.size) }} {{ units[row.unit] }}</td>
<td>{{ row.regions }}</td></tr>{% endfor %}</table>
{% for note in notes %}<p>{{ note }}</p>{% endfor %}</div></div>"""


def result_html(overlay: UInt8, classes: Sequence[ClassRow], notes: Sequence[str]) -> str:
    """Return the overlay beside a table of the classes."""
    picture = b64encode(encode(overlay, ".jpg")).decode()
    return Template(PAGE, autoescape=True).render(picture=picture, classes=classes, notes=notes, units=UNITS)
