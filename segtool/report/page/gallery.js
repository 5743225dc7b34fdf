// The gallery. Only one page of cards exists at a time, however many images the run has.

const PAGE_SIZE = 120;
const NAME_END = 9; // letters
const isFailure = (entry) => "reason" in entry;
const regionCount = (image) => image.classes?.reduce((sum, [, , , regions]) => sum + regions, 0);
// With a shared model, an image may lack some of its k classes.
for (const image of run.images) image.found = image.classes.filter(([, , , regions]) => regions > 0).length;

const collator = new Intl.Collator(undefined, { numeric: true });
const entries = [...run.images, ...run.failures].sort((a, b) => collator.compare(a.name, b.name));
for (const entry of entries) entry.words = [entry.name, ...(entry.notes ?? [entry.reason])].join("\n").toLowerCase();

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
const FILTERS = {
  all: () => true,
  failed: isFailure,
  "with notes": (entry) => entry.notes?.length > 0,
  ...Object.fromEntries(classCounts.map((k) => [counted(k, "class", "classes"), (entry) => entry.found === k])),
};

let listed = [];

function relist() {
  const wanted = byId("search").value.toLowerCase();
  const keyOf = ORDERS[byId("sort").value];
  const rank = (entry) => (Number.isFinite(keyOf(entry)) ? keyOf(entry) : Number.MAX_VALUE);
  listed = entries.filter(FILTERS[byId("show").value]).filter((entry) => entry.words.includes(wanted));
  listed.sort((a, b) => rank(a) - rank(b));
  const pages = Math.ceil(listed.length / PAGE_SIZE);
  byId("page").replaceChildren(...Array.from({ length: pages }, (_, page) => new Option(`Page ${page + 1} of ${pages}`)));
  byId("pager").hidden = pages < 2;
  byId("count").value = counted(listed.length, "image", "images");
  showPage(0);
}

function showPage(page) {
  const cards = listed.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  byId("gallery").replaceChildren(...cards.map((entry) => (isFailure(entry) ? failureCard : imageCard)(entry)));
  byId("page").selectedIndex = page;
  byId("page-back").disabled = page === 0;
  byId("page-on").disabled = page >= byId("page").length - 1;
  scrollTo(0, 0);
}

// A long name is cut in the middle, since the names of a series differ at their ends.
function cardName(name) {
  const letters = [...name];
  const parts = [letters.slice(0, -NAME_END), letters.slice(-NAME_END)];
  return html("b", {}, ...parts.map((part) => html("span", {}, part.join(""))));
}

function imageCard(image) {
  const shares = image.classes.map(([, colour, share]) => {
    const part = html("span", {});
    Object.assign(part.style, { backgroundColor: colour, width: percent(share) });
    return part;
  });
  const facts = [counted(image.found, "class", "classes")];
  if (image.confidence !== null) facts.push(`confidence\u00a0${image.confidence.toFixed(2)}`);
  if (image.notes.length) facts.push(counted(image.notes.length, "note", "notes"));
  const card = html(
    "button",
    { class: "card", title: image.name },
    html("img", { loading: "lazy", decoding: "async", alt: "", src: image.overlay }),
    html("span", { class: "shares" }, ...shares),
    cardName(image.name),
    html("small", { class: "muted" }, facts.join(" · ")),
  );
  card.onclick = () => {
    const images = listed.filter((entry) => !isFailure(entry));
    openDetail(images, images.indexOf(image));
  };
  return card;
}

function failureCard({ name, source, reason }) {
  const parts = [html("p", { class: "reason" }, reason), html("span", { class: "shares" }), cardName(name)];
  return html("div", { class: "card", title: source }, ...parts, html("small", { class: "bad" }, "failed"));
}

byId("sort").append(...Object.keys(ORDERS).map((name) => new Option(name)));
byId("show").append(...Object.keys(FILTERS).map((name) => new Option(name)));
for (const id of ["search", "show", "sort"]) byId(id).oninput = relist;
byId("page").oninput = () => showPage(byId("page").selectedIndex);
byId("page-back").onclick = () => showPage(byId("page").selectedIndex - 1);
byId("page-on").onclick = () => showPage(byId("page").selectedIndex + 1);
byId("show-failed")?.addEventListener("click", () => {
  byId("search").value = "";
  byId("show").value = "failed";
  relist();
});
relist();
