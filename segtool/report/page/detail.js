// One image, large: the original under its classes, the legend, notes, files and settings.

const dialog = byId("detail");
const imageNamed = new Map(run.images.map((image) => [image.name, image]));
// `leaves` is undefined while they load, and null if they are missing.
const detail = { image: undefined, leaves: undefined };

const openImage = (image) => go({ ...NO_DETAIL, image: image.name }, "image");

function renderDetail() {
  const image = imageNamed.get(state.image);
  const isNew = image !== detail.image;
  detail.image = image;
  if (!image) return dialog.close();
  if (!dialog.open) dialog.showModal();
  restoreView(state.view);
  if (isNew) fillDetail(image);
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
  byId("opacity").value = state.opacity;
  showOpacity();
  showLevel();
  layOutView();
}

function neighbour(step) {
  const images = gallery.listed.filter((entry) => !isFailure(entry));
  return images[images.indexOf(detail.image) + step];
}

function fillDetail(image) {
  const [rows, cols, bands] = image.shape;
  byId("name").textContent = image.name;
  for (const part of dialog.querySelectorAll(".columns, aside")) part.scrollTop = 0;
  sizeView(cols, rows);
  for (const id of ["plain", "grey"]) replacePicture(id, image.preview);
  replacePicture("overlay", image.overlay);
  byId("notes").replaceChildren(...image.notes.map((note) => html("li", {}, note)));
  byId("files").replaceChildren(...image.files.map((url) => html("li", {}, link(url))));
  fillPairs(byId("settings"), flattened(run.settings[image.settings], ""));
  fillPairs(byId("facts"), [
    ["Source", image.source],
    ["Size", `${cols} × ${rows}, ${counted(bands, "band", "bands")}`],
    ["Stack", image.planes > 1 ? `${image.planes} planes; the picture has a few, and the figures count all` : ""],
    ["Mode", image.mode ?? ""],
    ["Made by", `${image.command} at scale ${rounded(image.scale)}`],
    ["Confidence", image.confidence === null ? "" : image.confidence.toFixed(2)],
    ["Other likely k", image.runnersUp.join(", ")],
  ]);
  byId("tree").hidden = image.levels.length < 2;
  byId("level").max = image.levels.length;
  detail.leaves = undefined;
  if (byId("tree").hidden) return;
  loadLeaves(image, (leaves) => {
    if (detail.image !== image) return;
    detail.leaves = leaves;
    showLevel();
  });
}

const link = (url) => html("a", { href: url, target: "_blank" }, unescaped(url));

function unescaped(url) {
  try {
    return decodeURIComponent(url);
  } catch {
    return url; // a file name that is not UTF-8
  }
}

// An element that is given a new source shows the old one until that arrives, so each picture gets a new element.
function replacePicture(id, source) {
  const picture = html("img", { id, alt: "", draggable: "false", src: source });
  picture.onerror = showStatus;
  picture.onload = () => {
    if (picture.isConnected) sizeView(picture.naturalWidth, picture.naturalHeight); // a stack's has several planes
    showStatus();
  };
  byId(id).replaceWith(picture);
}

function showStatus() {
  const pictures = [byId("overlay"), byId("plain")].filter((picture) => !picture.hidden);
  const missing = pictures.filter((picture) => picture.complete && !picture.naturalWidth);
  const urls = missing.map((picture) => picture.getAttribute("src"));
  if (detail.leaves === null && detail.image) urls.push(detail.image.leaves);
  const waiting = pictures.some((picture) => !picture.complete) || (byId("overlay").hidden && !detail.leaves);
  const problems = urls.map((url) => `${unescaped(url)} is missing or damaged.`);
  byId("status").textContent = problems.join(" ") || (waiting ? "Loading…" : "");
}

// The level of the labels is shown by its own overlay, and any other is drawn from the leaves.
function showLevel() {
  const { image, leaves } = detail;
  const canBrowse = !byId("tree").hidden && leaves !== null;
  const k = canBrowse ? clamp(parseInt(state.level) || image.k, 1, image.levels.length) : image.k;
  const drawn = k !== image.k && leaves;
  byId("overlay").hidden = k !== image.k;
  byId("cut").hidden = byId("grey").hidden = !drawn;
  fillLegend(drawn ? drawLevel(byId("cut"), image, leaves, k) : k === image.k ? image.classes : [], image.unit);
  showStatus();
  if (byId("tree").hidden) return;
  Object.assign(byId("level"), { value: k, disabled: !canBrowse });
  byId("level-k").value = `k = ${k}`;
  byId("level-note").textContent = describeLevel(image, k);
  byId("level-file").replaceChildren(...levelFile(image, k));
  drawStability(byId("stability"), image, k, pickLevel);
}

function pickLevel(k) {
  amend({ level: k === detail.image.k ? "" : String(k) });
  showLevel();
}

function levelFile(image, k) {
  const pattern = k === image.k ? /^labels\// : new RegExp(`^levels/.*/k0*${k}\\.\\w+$`);
  const file = image.files.find((url) => pattern.test(url));
  if (file) return ["Its map is ", link(file), "."];
  return k === 1 ? [] : ["To write its map, run the same command with ", html("code", {}, "--levels all"), "."];
}

function fillLegend(classes, unit) {
  fillClasses(byId("legend"), classes, [
    ["Share", "share", percent],
    ["Regions", "regions", (count) => count.toLocaleString("en")],
    [unit?.endsWith("3") ? "Volume" : "Area", "size", (size) => sized(size, unit)],
  ]);
}

function sized(size, unit) {
  if (unit === "px") return `${size.toLocaleString("en")} px`;
  if (unit === "m2" && size >= 1e6) return sized(size / 1e6, "km2");
  return `${rounded(size, 4)} ${unit.replace("um", "µm").replace("2", "²").replace("3", "³")}`;
}

function fillPairs(table, pairs) {
  const rows = pairs.filter(([, value]) => value !== "");
  table.replaceChildren(...rows.map(([key, value]) => html("tr", {}, html("th", {}, key), html("td", {}, value))));
}

function flattened(section, prefix) {
  return Object.entries(section).flatMap(([key, value]) =>
    value?.constructor === Object
      ? flattened(value, `${prefix}${key}.`)
      : [[prefix + key, Array.isArray(value) ? `[${value.join(", ")}]` : String(value)]],
  );
}

const showOpacity = () => (byId("classes").style.opacity = byId("opacity").value / 100);

function stepDetail(step) {
  const image = neighbour(step);
  if (!image) return;
  amend({ image: image.name, level: "", view: "" });
  render();
}

const KEYS = {
  ArrowLeft: () => stepDetail(-1),
  ArrowRight: () => stepDetail(1),
  "+": byId("zoom-in").onclick,
  "=": byId("zoom-in").onclick,
  "-": byId("zoom-out").onclick,
  0: byId("zoom-fit").onclick,
};

byId("previous").onclick = KEYS.ArrowLeft;
byId("next").onclick = KEYS.ArrowRight;
byId("close").onclick = () => dialog.close();
dialog.onclose = () => {
  if (dialog.open || !detail.image) return; // the address has closed it
  if (history.state === "image") return history.back();
  amend(NO_DETAIL); // a link led straight here, so Back would leave the page
  render();
};
byId("level").oninput = ({ target }) => pickLevel(target.valueAsNumber);
byId("opacity").oninput = showOpacity;
byId("opacity").onchange = ({ target }) => amend({ opacity: target.value });
// A slider that was dragged gives the arrows back. One that was reached with Tab keeps them.
for (const id of ["level", "opacity"]) byId(id).onpointerup = () => setTimeout(() => stage.focus({ preventScroll: true }));
document.onkeydown = ({ key, target, altKey, ctrlKey, metaKey }) => {
  if (dialog.open && target.type !== "range" && !(altKey || ctrlKey || metaKey)) KEYS[key]?.();
};
