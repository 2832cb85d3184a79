// Draws each chart as it nears the window. A chart's specification is the JSON inside its element.
const drawings = new Map();

function draw(element) {
  if (!drawings.has(element)) drawings.set(element, embed(element));
  return drawings.get(element);
}

async function embed(element) {
  const spec = JSON.parse(element.firstElementChild.textContent);
  for (const [name, columns] of Object.entries(spec.datasets)) spec.datasets[name] = rows(columns);
  const fits = spec.autosize.type === "fit-x";
  const plot = element.classList.contains("small") ? 0 : spec.width;
  const holder = element.appendChild(document.createElement("div"));
  // With `ast`, expressions are interpreted, as the page's policy allows no `eval`.
  const options = { mode: "vega-lite", renderer: "svg", actions: false, ast: true };
  try {
    const width = fits ? Math.max(element.clientWidth, 320) : spec.width;
    const first = await vegaEmbed(holder, { ...spec, width }, options);
    // Names were cut to fit a plot of the given width. Where labels leave less, draw wider; the page scales it down.
    const lacking = plot - first.view.width();
    if (fits && lacking > 10) {
      first.finalize();
      await vegaEmbed(holder, { ...spec, width: width + lacking }, options);
    }
  } catch (error) {
    holder.className = "note";
    holder.textContent = `This chart cannot be drawn here (${error.message}). Its numbers are below.`;
  }
  element.classList.add("drawn");
}

function rows(columns) {
  const entries = Object.entries(columns);
  return (entries[0]?.[1] ?? []).map((_, row) => Object.fromEntries(entries.map(([name, all]) => [name, all[row]])));
}

const charts = [...document.querySelectorAll(".chart")];
const near = new IntersectionObserver(
  async (seen) => {
    const aim = document.querySelector(":target");
    const held = aim && Math.abs(aim.getBoundingClientRect().top) < 40;
    const fresh = seen.filter((entry) => entry.isIntersecting && !drawings.has(entry.target));
    await Promise.all(fresh.map((entry) => draw(entry.target)));
    if (held && fresh.length) aim.scrollIntoView(); // the charts above it have just taken their true heights
  },
  { rootMargin: "600px 0px" },
);
charts.forEach((chart) => near.observe(chart));
addEventListener("beforeprint", () => {
  document.querySelectorAll(".topic, .origins details").forEach((fold) => (fold.open = true));
  charts.forEach(draw);
});

// A caveat is in the file once. What refers to it shows it on hover.
for (const chip of document.querySelectorAll("a.chip")) {
  chip.title = document.getElementById(chip.hash.slice(1)).textContent;
}

for (const link of document.querySelectorAll("a[download]")) {
  link.addEventListener("click", () => {
    const text = JSON.parse(link.nextElementSibling.textContent);
    if (!link.href.startsWith("blob:")) link.href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  });
}
