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

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const rounded = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
