// Above the gallery: the shares of classes that all images have in common, and how well strokes were learnt.

const GOLDEN_RATIO = 0.618; // its multiples scatter the dots evenly

// One path holds all dots, since a run may have thousands of images.
function sharePlot({ id, colour, mean, spread }, most) {
  const shares = run.images.map((image) => image.classes.find((entry) => entry.id === id)?.share ?? 0);
  const dots = shares.map((share, index) => `M${share} ${0.2 + 0.6 * ((index * GOLDEN_RATIO) % 1)}h0`);
  const dotted = { d: dots.join(""), "stroke-linecap": "round" };
  const [low, high] = [Math.max(0, mean - spread), Math.min(most, mean + spread)];
  return svg(
    "svg",
    { viewBox: `0 0 ${most} 1`, preserveAspectRatio: "none", role: "img", "aria-label": "Each image's share" },
    svg("path", { class: "axis", d: `M0 0V1M0 .5H${most}M${most} 0V1` }),
    svg("rect", { x: low, width: high - low, y: 0.05, height: 0.9, fill: colour, opacity: 0.2 }),
    svg("path", { ...dotted, class: "cursor", "stroke-width": 7.5 }), // a rim, for pale colours
    svg("path", { ...dotted, stroke: colour, "stroke-width": 6 }),
    svg("path", { class: "cursor", d: `M${mean} 0V1`, "stroke-width": 2 }),
  );
}

function showShares(classes) {
  const most = Math.ceil(10 * Math.max(...classes.map((entry) => entry.most))) / 10;
  fillClasses(byId("shares"), classes, [
    ["Mean", "mean", percent],
    ["SD", "spread", percent],
    [`From 0 to ${Math.round(100 * most)}%`, "id", (_, entry) => sharePlot(entry, most)],
  ]);
  byId("sharing").hidden = false;
}

function showChecks({ classes, confused, leastSure }) {
  fillClasses(byId("accuracy"), classes, [["Right on strokes that were left out", "accuracy", percent]]);
  byId("confused").textContent = confused.length ? `Confused: ${confused.join("; ")}.` : "";
  const links = leastSure.map((name) => {
    const element = html("a", { href: `#${new URLSearchParams({ image: name })}` }, name);
    element.onclick = (event) => {
      event.preventDefault();
      openImage(imageNamed.get(name));
    };
    return element;
  });
  if (links.length) byId("least-sure").append("Least sure:", ...links.flatMap((one, at) => [at ? ", " : " ", one]));
  byId("checks").hidden = false;
}

if (run.shares) showShares(run.shares);
if (run.checks) showChecks(run.checks);
