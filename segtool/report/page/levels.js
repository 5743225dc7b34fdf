// Hier's tree: any level drawn from the map of the leaves, and the λ-stability plot.

const PLOT = { left: 34, right: 350, top: 10, bottom: 182 };
const RIM = 3; // pixels that a border takes in the overlay, which leaves borders out where they cover too much
const OPEN_END = 2; // a range of λ that has no end is drawn to this factor beyond its other end

// Fetch an image's leaves by running its script, which calls showLeaves. They are null if that fails.
function loadLeaves(image, onDone) {
  const script = html("script", { src: image.leaves });
  script.onload = script.onerror = () => {
    script.remove();
    onDone(script.leaves ?? null);
  };
  document.head.append(script);
}

function showLeaves({ shape: [rows, cols], values, lengths }) {
  const ids = new Uint8Array(rows * cols);
  const areas = [];
  let end = 0;
  values.forEach((value, index) => {
    ids.fill(value, end, (end += lengths[index]));
    areas[value] = (areas[value] ?? 0) + lengths[index];
  });
  document.currentScript.leaves = { rows, cols, ids, areas };
}

const hexBytes = (text) => text.match(/../g).map((pair) => parseInt(pair, 16));

// The classes of level k, each with its leaves and its area.
function levelClasses(image, areas, k) {
  const classes = new Map();
  hexBytes(image.levels[k - 1]).forEach((id, index) => {
    if (!classes.has(id)) classes.set(id, { id, leaves: [], pixels: 0 });
    classes.get(id).leaves.push(index + 1);
    classes.get(id).pixels += areas[index + 1] ?? 0;
  });
  return [...classes.values()].sort((a, b) => a.id - b.id);
}

// Colours start from those of the labels. Where a class splits, or two join, the larger part keeps its colour.
function colouredClasses(image, areas, k) {
  const largestFirst = (classes) => [...classes].sort((a, b) => b.pixels - a.pixels);
  let classes = levelClasses(image, areas, image.k);
  for (const entry of classes) entry.colour = image.classes.find(({ id }) => id === entry.id)?.colour;
  for (let level = image.k; level !== k; ) {
    level += Math.sign(k - level);
    const before = largestFirst(classes);
    const spare = run.colours.filter((colour) => !before.some((entry) => entry.colour === colour));
    const taken = new Set();
    classes = levelClasses(image, areas, level);
    for (const entry of largestFirst(classes)) {
      const { colour } = before.find(({ leaves }) => leaves.some((leaf) => entry.leaves.includes(leaf)));
      entry.colour = !colour || taken.has(colour) ? spare.shift() : colour;
      taken.add(entry.colour);
    }
  }
  return classes;
}

// Tint level k on the canvas as the overlay is tinted, and return its classes as the legend takes them.
function drawLevel(canvas, image, { rows, cols, ids, areas }, k) {
  const classes = colouredClasses(image, areas, k);
  const tints = [[0, 0, 0, 0]];
  for (const { leaves, colour } of classes) {
    const tint = [...hexBytes(colour.slice(1)), 255 * run.tint];
    for (const leaf of leaves) tints[leaf] = tint;
  }
  const differs = (at, step) => tints[ids[at - step]] !== tints[ids[at]];
  const borders = ids.map((_, at) => (at % cols > 0 && differs(at, 1)) || (at >= cols && differs(at, cols)));
  const outlined = RIM * borders.reduce((sum, border) => sum + border) <= run.mostBorder * ids.length;
  const white = [255, 255, 255, 255];
  const picture = new ImageData(cols, rows);
  ids.forEach((leaf, at) => picture.data.set(outlined && borders[at] ? white : tints[leaf], 4 * at));
  Object.assign(canvas, { width: cols, height: rows }).getContext("2d").putImageData(picture, 0, 0);
  const valid = ids.length - (areas[0] ?? 0);
  return classes.map(({ id, colour, pixels }) => ({ id, colour, share: pixels / valid }));
}

function describeLevel(image, k) {
  const [, low, high, stability] = image.stable.find(([level]) => level === k) ?? [];
  const chosen = k === image.k ? "The level of the labels. " : "";
  if (low === undefined) return `${chosen}No λ favours this level.`;
  if (high === null) return `${chosen}Best for λ above ${rounded(low)}.`;
  const range = `${chosen}Best for λ from ${rounded(low)} to ${rounded(high)}`;
  return stability === null ? `${range}.` : `${range}: stability ${stability.toFixed(2)}.`;
}

// Each stable level is a bar over the range of λ in which it has the least cost + λ log k.
function drawStability(plot, image, k, onPick) {
  const ends = image.stable.map(([, low]) => low).filter((low) => low > 0);
  const [least, most] = ends.length ? [Math.min(...ends) / OPEN_END, Math.max(...ends) * OPEN_END] : [0.1, 10];
  const depth = image.levels.length;
  const x = (weight) => PLOT.left + ((PLOT.right - PLOT.left) * Math.log(weight / least)) / Math.log(most / least);
  const y = (level) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * level) / depth;
  const label = (left, top, anchor, words) => svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  const bars = image.stable.map(([level, low, high, stability]) => {
    const kind = level === image.k ? "chosen" : stability === null ? "open" : "";
    const place = { x1: x(Math.max(low, least)), x2: x(high ?? most), y1: y(level), y2: y(level) };
    const bar = svg("line", { class: `range ${kind}`, ...place }, svg("title", {}, `k = ${level}`));
    bar.onclick = () => onPick(level);
    return bar;
  });
  const step = Math.ceil(depth / 6);
  const levelTicks = Array.from({ length: Math.floor(depth / step) }, (_, index) => (index + 1) * step);
  plot.replaceChildren(
    svg("path", { class: "axis", d: `M${PLOT.left} ${PLOT.top}V${PLOT.bottom}H${PLOT.right}` }),
    ...levelTicks.map((level) => label(PLOT.left - 6, y(level) + 4, "end", level)),
    ...logTicks(least, most).map((weight) => label(x(weight), PLOT.bottom + 14, "middle", rounded(weight))),
    label((PLOT.left + PLOT.right) / 2, PLOT.bottom + 32, "middle", "complexity weight λ; a longer bar is a more stable k"),
    label(0, (PLOT.top + PLOT.bottom) / 2, "start", "k"),
    svg("line", { class: "guide chosen", x1: PLOT.left, x2: PLOT.right, y1: y(image.k), y2: y(image.k) }),
    ...bars,
    svg("line", { class: "guide cursor", x1: PLOT.left, x2: PLOT.right, y1: y(k), y2: y(k) }),
  );
}

function logTicks(least, most) {
  const factors = most / least < 300 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(Math.log10(least)); 10 ** power < most; power++) {
    ticks.push(...factors.map((factor) => factor * 10 ** power));
  }
  return ticks.filter((tick) => tick >= least && tick <= most);
}
