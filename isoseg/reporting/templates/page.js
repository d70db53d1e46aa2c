const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [stage, mapImage, swipe, opacity, showAll, peek, save] = [
  "stage", "map-image", "swipe", "opacity", "show-all", "peek", "save",
].map((id) => document.getElementById(id));

const png = Uint8Array.from(atob(mapImage.src.split(",")[1]), (letter) => letter.charCodeAt(0));
const classes = all("#legend tbody tr").map((row) => ({
  row,
  value: row.dataset.class,
  nameBox: row.querySelector("[type=text]"),
  colorBox: row.querySelector("[type=color]"),
  marks: all(`[data-class="${row.dataset.class}"]`),
}));
const mapped = classes.filter((item) => !("empty" in item.row.dataset));
let chosen = null;
let painted = "";
let swipeBefore = swipe.value;

const nameOf = (item) => item.nameBox.value.trim() || item.nameBox.placeholder;
// Classes of one name will merge, so they take the colour of the first.
const firstAlike = (item) => classes.find((other) => nameOf(other) === nameOf(item));
const colorOf = (item) => firstAlike(item).colorBox.value;
const rgbOf = (item) => [1, 3, 5].map((start) => parseInt(colorOf(item).slice(start, start + 2), 16));

function paintMap() {
  const isPale = chosen && rgbOf(chosen).reduce((sum, level) => sum + level) > 400;
  const veil = isPale ? [10, 14, 20, 190] : [255, 255, 255, 190];
  const colors = mapped.map((item) => (!chosen || item === chosen ? [...rgbOf(item), 255] : veil));
  if (colors.join() === painted) return;
  painted = colors.join();
  mapImage.src = URL.createObjectURL(repainted(png, colors));
}

function placeMap() {
  stage.style.setProperty("--swipe", `${swipe.value}%`);
  stage.style.setProperty("--opacity", opacity.value / 100);
}

function highlight(item) {
  if (!chosen) swipeBefore = swipe.value;
  chosen = item === chosen ? null : item;
  swipe.value = chosen ? 0 : swipeBefore; // Or the class might lie wholly on the hidden side.
  showAll.disabled = !chosen;
  document.body.classList.toggle("highlighting", Boolean(chosen));
  for (const other of classes) {
    other.row.querySelector("button").setAttribute("aria-pressed", other === chosen);
    for (const mark of other.marks) mark.classList.toggle("chosen", other === chosen);
  }
  placeMap();
  paintMap();
  peekAt(chosen);
  if (chosen) scrollLegendTo(chosen.row);
}

// scrollIntoView would move the page too, away from the map.
function scrollLegendTo(row) {
  const list = row.closest(".scroller");
  const [least, most] = [row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop - row.offsetHeight];
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), most);
}

// The class's chips and signature, beside its name box, to name it by.
function peekAt(item) {
  const parts = item ? all(`.card[data-class="${item.value}"] > :is(.chips, .drawing)`) : [];
  peek.style.setProperty("--color", item && colorOf(item));
  peek.replaceChildren(...parts.map((part) => part.cloneNode(true)));
}

function showNamesAndColors() {
  for (const item of classes) {
    const color = colorOf(item);
    for (const mark of item.marks) {
      mark.style.setProperty("--color", color);
      for (const label of all(":scope > .name", mark)) label.textContent = nameOf(item);
    }
  }
  paintMap();
}

// Spreadsheets take a cell that starts with one of = + - @ for a formula, unless an apostrophe leads.
const csvCell = (text) => `"${text.replace(/^(?='*[=+\-@])/, "'").replaceAll('"', '""')}"`;

function saveTable() {
  const lines = classes.map((item) => `${item.value},${csvCell(nameOf(item))},${colorOf(item)}\r\n`);
  const table = new Blob(["\ufeffclass,name,color\r\n", ...lines], { type: "text/csv;charset=utf-8" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(table), download: "names.csv" }).click();
}

function placeIn(event) {
  const box = stage.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

for (const item of classes) {
  item.row.addEventListener("click", (event) => event.target.matches("input") || highlight(item));
  item.colorBox.addEventListener("input", showNamesAndColors);
  const nameBoxes = item.marks.flatMap((mark) => all("[type=text]", mark));
  for (const box of nameBoxes) {
    box.addEventListener("input", () => {
      for (const other of nameBoxes) if (other !== box) other.value = box.value;
      showNamesAndColors();
    });
  }
  for (const button of item.marks.flatMap((mark) => all("h3 button", mark))) {
    button.addEventListener("click", () => {
      if (item !== chosen) highlight(item);
      stage.scrollIntoView({ block: "center" });
    });
  }
}

const handle = document.getElementById("handle");
handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
handle.addEventListener("pointermove", (event) => {
  if (!handle.hasPointerCapture(event.pointerId)) return;
  swipe.value = 100 * placeIn(event)[0];
  placeMap();
});
stage.addEventListener("click", async (event) => {
  if (event.target === handle) return;
  highlight(mapped[(await indexAt(png, mapped.length, ...placeIn(event))) - 1] ?? null);
});
showAll.addEventListener("click", () => highlight(null));
document.addEventListener("keydown", (event) => event.key === "Escape" && highlight(null));
for (const slider of [swipe, opacity]) slider.addEventListener("input", placeMap);
save.addEventListener("click", saveTable);
placeMap();
