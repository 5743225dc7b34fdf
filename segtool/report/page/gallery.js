// The gallery. Only one page of cards exists at a time, however many images the run has.

const PAGE_SIZE = 120;
const NAME_END = 9; // letters
const isFailure = (entry) => "reason" in entry;
const regionCount = (image) => image.classes?.reduce((sum, entry) => sum + entry.regions, 0);
// With a shared model, an image may lack some of its k classes.
for (const image of run.images) image.found = image.classes.filter((entry) => entry.pixels > 0).length;

// Neither case nor accents count in a search, however an accent is encoded.
const plainly = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const collator = new Intl.Collator(undefined, { numeric: true });
const entries = [...run.images, ...run.failures].sort((a, b) => collator.compare(a.name, b.name));
for (const entry of entries) {
  const file = entry.name.replace(/[^/]*$/, () => entry.source); // as in plate/cat.jpg
  entry.words = plainly([entry.name, file, ...(entry.notes ?? [entry.reason])].join("\n"));
}

// Each order is a key, smallest first. Entries without one come last, and ties stay in order of name.
const BY_CONFIDENCE = {
  "least confident": (image) => image.confidence,
  "most confident": (image) => -(image.confidence ?? NaN),
};
const ORDERS = {
  name: () => 0,
  ...(run.images.some((image) => image.confidence !== null) && BY_CONFIDENCE),
  "most classes": (image) => -image.found,
  "fewest classes": (image) => image.found,
  "most regions": (image) => -regionCount(image),
};
const classCounts = [...new Set(run.images.map((image) => image.found))].sort((a, b) => a - b);
const modes = [...new Set(run.images.map((image) => image.mode))].filter(Boolean).sort();
const FILTERS = {
  all: () => true,
  failed: isFailure,
  "with notes": (entry) => entry.notes?.length > 0,
  ...Object.fromEntries(modes.map((mode) => [mode, (entry) => entry.mode === mode])),
  ...Object.fromEntries(classCounts.map((k) => [counted(k, "class", "classes"), (entry) => entry.found === k])),
};

const gallery = { listed: [], shown: null, cards: new Map() };

function renderGallery() {
  if (!Object.hasOwn(FILTERS, state.show)) state.show = DEFAULTS.show;
  if (!Object.hasOwn(ORDERS, state.sort)) state.sort = DEFAULTS.sort;
  for (const id of ["search", "show", "sort"]) byId(id).value = state[id];
  const wanted = JSON.stringify([state.search, state.show, state.sort, state.page]);
  if (wanted === gallery.shown) return;
  if (gallery.shown) scrollTo(0, 0); // after a reload, the browser finds its place again
  gallery.shown = wanted;
  gallery.listed = matching();
  const pages = Math.ceil(gallery.listed.length / PAGE_SIZE);
  const page = clamp(parseInt(state.page) || 1, 1, pages || 1);
  const onPage = gallery.listed.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  gallery.cards = new Map(onPage.map((entry) => [entry, (isFailure(entry) ? failureCard : imageCard)(entry)]));
  byId("gallery").replaceChildren(...gallery.cards.values());
  byId("no-match").hidden = gallery.listed.length > 0;
  byId("count").value = counted(gallery.listed.length, "image", "images");
  byId("pager").hidden = pages < 2;
  const options = Array.from({ length: pages }, (_, index) => new Option(`Page ${index + 1} of ${pages}`, index + 1));
  byId("page").replaceChildren(...options);
  byId("page").value = page;
  byId("page-back").disabled = page === 1;
  byId("page-on").disabled = page >= pages;
}

function matching() {
  const words = plainly(state.search).split(/\s+/);
  const keyOf = ORDERS[state.sort];
  const rank = (entry) => (Number.isFinite(keyOf(entry)) ? keyOf(entry) : Number.MAX_VALUE);
  const found = entries.filter(FILTERS[state.show]).filter((entry) => words.every((word) => entry.words.includes(word)));
  return found.sort((a, b) => rank(a) - rank(b));
}

// Bring the card of the image that was open last into view.
function followInGallery(image) {
  const place = gallery.listed.indexOf(image);
  if (place < 0) return;
  amend({ page: String(Math.floor(place / PAGE_SIZE) + 1) });
  renderGallery();
  const card = gallery.cards.get(image);
  card.focus();
  requestAnimationFrame(() => card.scrollIntoView({ block: "nearest" })); // Back first restores the old scrolling
}

// A long name is cut in the middle, since the names of a series differ at their ends.
function cardName(name) {
  const letters = [...name];
  const parts = [letters.slice(0, -NAME_END), letters.slice(-NAME_END)];
  return html("b", {}, ...parts.map((part) => html("span", {}, part.join(""))));
}

function imageCard(image) {
  const shares = image.classes.map(({ colour, share }) => {
    const part = html("span", {});
    Object.assign(part.style, { backgroundColor: colour, width: percent(share) });
    return part;
  });
  const facts = [counted(image.found, "class", "classes")];
  if (image.mode) facts.push(image.mode);
  if (image.planes > 1) facts.push(counted(image.planes, "plane", "planes"));
  if (image.confidence !== null) facts.push(`confidence\u00a0${image.confidence.toFixed(2)}`);
  if (image.notes.length) facts.push(counted(image.notes.length, "note", "notes"));
  const picture = html("img", { loading: "lazy", decoding: "async", alt: "", src: image.thumbnail ?? image.overlay });
  picture.onerror = () => picture.replaceWith(html("span", { class: "reason" }, "The picture is missing."));
  const card = html(
    "button",
    { class: "card", title: image.name },
    picture,
    html("span", { class: "shares" }, ...shares),
    cardName(image.name),
    html("small", { class: "muted" }, facts.join(" · ")),
  );
  card.onclick = () => openImage(image);
  return card;
}

function failureCard({ name, source, reason }) {
  const parts = [html("p", { class: "reason" }, reason), html("span", { class: "shares" }), cardName(name)];
  return html("div", { class: "card", title: source }, ...parts, html("small", { class: "bad" }, "failed"));
}

byId("sort").append(...Object.keys(ORDERS).map((name) => new Option(name)));
byId("show").append(...Object.keys(FILTERS).map((name) => new Option(name)));
for (const id of ["show", "sort"]) byId(id).oninput = () => go({ [id]: byId(id).value, page: "1" }, id);
byId("search").oninput = ({ target }) => {
  const changes = { search: target.value, page: "1" };
  if (history.state !== "search") return go(changes, "search");
  amend(changes); // a search is one step, however many letters it has
  render();
};
const turnPage = (step) => go({ page: String(Number(byId("page").value) + step) }, "page");
byId("page").oninput = () => turnPage(0);
byId("page-back").onclick = () => turnPage(-1);
byId("page-on").onclick = () => turnPage(1);
