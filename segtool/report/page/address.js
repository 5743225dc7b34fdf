// The page's state lives in its address, so that Back, Forward, a reload and a copied link all find it again.

const DEFAULTS = { search: "", show: "all", sort: "name", page: "1", image: "", level: "", view: "", opacity: "100" };
const NO_DETAIL = { image: "", level: "", view: "", opacity: DEFAULTS.opacity };
let state = { ...DEFAULTS };

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  state = Object.fromEntries(Object.entries(DEFAULTS).map(([key, usual]) => [key, given.get(key) ?? usual]));
}

function writeAddress(changes, method, step) {
  Object.assign(state, changes);
  const unusual = Object.entries(state).filter(([key, value]) => value !== DEFAULTS[key]);
  history[method](step, "", `#${new URLSearchParams(unusual)}`);
}

// Take a step that Back undoes. `step` names its kind, which is then history.state.
function go(changes, step) {
  writeAddress(changes, "pushState", step);
  render();
}

// Change the present step.
function amend(changes) {
  writeAddress(changes, "replaceState", history.state);
}

function render() {
  const left = detail.image;
  renderGallery();
  renderDetail();
  if (left && !detail.image) followInGallery(left);
}

function start() {
  onpopstate = () => {
    readAddress();
    render();
  };
  onpopstate();
}
