// Zooming and panning the open picture.

const ZOOM_STEP = 2;
const MOST_MAGNIFICATION = 16; // screen pixels to a pixel of the picture
const WHEEL_PER_DOUBLING = 300;
const SETTLE_MS = 150; // browsers refuse to change the address many times a second

// At zoom 1 the picture fits. (x, y) is the point at the stage's centre, from 0 to 1.
const view = { zoom: 1, x: 0.5, y: 0.5, cols: 1, rows: 1, timer: 0 };
const stage = byId("stage");
const pointers = new Map();
const fittingScale = () => Math.min(stage.clientWidth / view.cols, stage.clientHeight / view.rows);

function restoreView(text) {
  clearTimeout(view.timer);
  const numbers = text.split("_").map(Number);
  [view.zoom, view.x, view.y] = numbers.length === 3 && numbers.every(Number.isFinite) ? numbers : [1, 0.5, 0.5];
}

function sizeView(cols, rows) {
  Object.assign(view, { cols, rows });
  stage.style.setProperty("--aspect", cols / rows);
  layOutView();
}

function layOutView() {
  if (!stage.clientWidth || !stage.clientHeight) return;
  view.zoom = limitedZoom(view.zoom);
  const scale = fittingScale() * view.zoom;
  const [width, height] = [view.cols * scale, view.rows * scale];
  const keptInside = (centre, room) => clamp(centre, Math.min(0.5, room / 2), Math.max(0.5, 1 - room / 2));
  view.x = keptInside(view.x, stage.clientWidth / width);
  view.y = keptInside(view.y, stage.clientHeight / height);
  Object.assign(byId("view").style, {
    width: `${width}px`,
    height: `${height}px`,
    left: `${stage.clientWidth / 2 - view.x * width}px`,
    top: `${stage.clientHeight / 2 - view.y * height}px`,
    imageRendering: scale > 2 ? "pixelated" : "auto",
  });
  stage.classList.toggle("zoomed", view.zoom > 1);
}

const limitedZoom = (zoom) => clamp(zoom, 1, Math.max(ZOOM_STEP, MOST_MAGNIFICATION / fittingScale()));

// Zoom by a factor, while the picture's point at `from` moves to `to`. Both count from the stage's centre.
function moveView(factor, from = [0, 0], to = from) {
  const zoom = limitedZoom(view.zoom * factor);
  view.x += (from[0] / view.zoom - to[0] / zoom) / (fittingScale() * view.cols);
  view.y += (from[1] / view.zoom - to[1] / zoom) / (fittingScale() * view.rows);
  view.zoom = zoom;
  layOutView();
  clearTimeout(view.timer);
  const text = zoom === 1 ? "" : [zoom, view.x, view.y].map((value) => Number(value.toFixed(4))).join("_");
  view.timer = setTimeout(() => state.image && amend({ view: text }), SETTLE_MS);
}

function placeOf({ clientX, clientY }) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return [clientX - left - width / 2, clientY - top - height / 2];
}

// One pointer drags, and two also pinch.
function grip() {
  const [first, second = first] = pointers.values();
  const gap = Math.hypot(first[0] - second[0], first[1] - second[1]);
  return { middle: [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2], gap: gap || 1 };
}

stage.onpointerdown = (event) => {
  if (event.button !== 0) return;
  pointers.set(event.pointerId, placeOf(event));
  stage.setPointerCapture(event.pointerId);
};
stage.onpointermove = (event) => {
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, placeOf(event));
  moveView(grip().gap / before.gap, before.middle, grip().middle);
};
stage.onpointerup = stage.onpointercancel = (event) => pointers.delete(event.pointerId);
stage.ondblclick = (event) => moveView(ZOOM_STEP, placeOf(event));
stage.onwheel = (event) => {
  event.preventDefault();
  moveView(2 ** (-event.deltaY / WHEEL_PER_DOUBLING), placeOf(event));
};
byId("zoom-in").onclick = () => moveView(ZOOM_STEP);
byId("zoom-out").onclick = () => moveView(1 / ZOOM_STEP);
byId("zoom-fit").onclick = () => moveView(0);
new ResizeObserver(layOutView).observe(stage);
