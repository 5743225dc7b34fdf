// Hier's tree: any level drawn from the map of the leaves, and the λ-stability plot.

const PLOT = { left: 34, right: 350, top: 10, bottom: 182 };
const OPEN_END = 2; // a range of λ that has no end is drawn to this factor beyond its other end

// Fetch an image's leaves by running its script, which calls showLeaves.
function loadLeaves(image, onLoad, onError) {
  const script = html("script", { src: image.leaves });
  script.deliver = onLoad;
  script.onerror = onError;
  document.head.append(script);
}

function showLeaves({ shape: [rows, cols], values, lengths }) {
  const ids = new Uint8Array(rows * cols);
  let end = 0;
  values.forEach((value, index) => ids.fill(value, end, (end += lengths[index])));
  document.currentScript.deliver({ rows, cols, ids });
  document.currentScript.remove();
}

const hexBytes = (text) => text.match(/../g).map((pair) => parseInt(pair, 16));

// Tint level k on the canvas, and return its classes as the legend takes them.
function drawLevel(canvas, image, { rows, cols, ids }, k) {
  const classOf = [0, ...hexBytes(image.levels[k - 1])];
  const labels = ids.map((leaf) => classOf[leaf]);
  const tints = run.colours.map((colour) => [...hexBytes(colour.slice(1)), 255 * run.tint]);
  const border = [255, 255, 255, 255];
  const picture = new ImageData(cols, rows);
  const pixels = new Array(k + 1).fill(0);
  labels.forEach((label, at) => {
    const onBorder = (at % cols > 0 && labels[at - 1] !== label) || (at >= cols && labels[at - cols] !== label);
    picture.data.set(onBorder ? border : tints[label], 4 * at);
    pixels[label] += 1;
  });
  Object.assign(canvas, { width: cols, height: rows }).getContext("2d").putImageData(picture, 0, 0);
  const valid = labels.length - pixels[0];
  return pixels.slice(1).map((count, index) => [index + 1, run.colours[index + 1], count / valid, null, null]);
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
