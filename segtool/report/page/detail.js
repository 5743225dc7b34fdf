// One image, large: the original under its classes, the legend, notes and settings.

const detail = { images: [], place: 0, leaves: null };

function openDetail(images, place) {
  const image = images[place];
  if (!image) return;
  Object.assign(detail, { images, place, leaves: null });
  const [rows, cols, bands] = image.shape;
  byId("name").textContent = image.name;
  byId("previous").disabled = place === 0;
  byId("next").disabled = place === images.length - 1;
  byId("stage").style.setProperty("--aspect", cols / rows);
  byId("plain").src = image.preview;
  byId("overlay").src = image.overlay;
  byId("notes").replaceChildren(...image.notes.map((note) => html("li", {}, note)));
  fillPairs(byId("settings"), flattened(run.settings[image.settings], ""));
  fillPairs(byId("facts"), [
    ["Source", image.source],
    ["Size", `${cols} × ${rows}, ${counted(bands, "band", "bands")}`],
    ["Made by", `${image.command} at scale ${rounded(image.scale)}`],
    ["Confidence", image.confidence === null ? "" : image.confidence.toFixed(2)],
    ["Other likely k", image.runnersUp.join(", ")],
  ]);
  byId("tree").hidden = image.levels.length < 2;
  Object.assign(byId("level"), { max: image.levels.length, disabled: false });
  showLevel(image.k);
  if (!byId("tree").hidden) {
    const ifStillOpen = (action) => (leaves) => detail.images[detail.place] === image && action(leaves);
    const arrived = (leaves) => {
      detail.leaves = leaves;
      showLevel(byId("level").valueAsNumber);
    };
    loadLeaves(image, ifStillOpen(arrived), ifStillOpen(() => (byId("level").disabled = true)));
  }
  if (!byId("detail").open) byId("detail").showModal();
}

// The level of the labels is shown by its own overlay, and any other is drawn from the leaves.
function showLevel(k) {
  const image = detail.images[detail.place];
  const drawn = k !== image.k && detail.leaves !== null;
  byId("overlay").hidden = drawn;
  byId("cut").hidden = !drawn;
  fillLegend(drawn ? drawLevel(byId("cut"), image, detail.leaves, k) : image.classes);
  if (byId("tree").hidden) return;
  byId("level").value = k;
  byId("level-k").value = `k = ${k}`;
  byId("level-note").textContent = describeLevel(image, k);
  drawStability(byId("stability"), image, k, showLevel);
}

function fillLegend(classes) {
  const columns = [
    ["Share", 2, percent],
    ["Regions", 3, (count) => count.toLocaleString("en")],
    ["Area", 4, (metres) => (metres < 1e6 ? `${rounded(metres, 4)} m²` : `${rounded(metres / 1e6, 4)} km²`)],
  ].filter(([, field]) => classes.every((entry) => entry[field] !== null));
  const row = (entry) => {
    const swatch = html("span", { class: "swatch" });
    swatch.style.backgroundColor = entry[1];
    const figures = columns.map(([, field, format]) => html("td", {}, format(entry[field])));
    return html("tr", {}, html("td", {}, swatch, entry[0]), ...figures);
  };
  const headings = ["Label", ...columns.map(([heading]) => heading)].map((heading) => html("th", {}, heading));
  byId("legend").replaceChildren(html("tr", {}, ...headings), ...classes.map(row));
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

const stepDetail = (step) => openDetail(detail.images, detail.place + step);
byId("previous").onclick = () => stepDetail(-1);
byId("next").onclick = () => stepDetail(1);
byId("close").onclick = () => byId("detail").close();
byId("level").oninput = ({ target }) => showLevel(target.valueAsNumber);
byId("opacity").oninput = ({ target }) => (byId("classes").style.opacity = target.value / 100);
document.onkeydown = ({ key, target }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && byId("detail").open && target.type !== "range") stepDetail(step);
};
