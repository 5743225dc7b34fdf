// The run's findings, and the makers of elements. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(byId("stability").namespaceURI, tag), attributes, children);

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const rounded = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const className = (entry) => (entry.name ? `${entry.id} ${entry.name}` : String(entry.id));

function swatch(colour) {
  const element = html("span", { class: "swatch" });
  element.style.backgroundColor = colour;
  return element;
}

// A row for each class. A column is a heading, a field and its format, and is left out if no class has that field.
function fillClasses(table, classes, columns) {
  const present = columns.filter(([, field]) => classes.some((entry) => entry[field] != null));
  const cells = (entry) => present.map(([, field, format]) => (entry[field] == null ? "" : format(entry[field], entry)));
  table.replaceChildren(
    html("tr", {}, ...["Class", ...present.map(([heading]) => heading)].map((heading) => html("th", {}, heading))),
    ...classes.map((entry) =>
      html(
        "tr",
        {},
        html("td", {}, swatch(entry.colour), className(entry)),
        ...cells(entry).map((cell) => html("td", {}, cell)),
      ),
    ),
  );
}
