// The switch to the 3D view, which is large and so is fetched only when it is asked for.

const figure = document.querySelector("#floors");
const status = figure.querySelector("[role=status]");
let loading;

document.querySelector("#in-3d").addEventListener("change", async ({ target }) => {
  figure.hidden = !target.checked;
  if (figure.hidden) return;
  try {
    loading ??= import("./floors.js").then(({ Floors }) => new Floors(figure));
    (await loading).play();
    status.hidden = true;
  } catch {
    status.textContent = "This browser cannot show the 3D view. The columns below tell the same story.";
  }
});

// A link to a verdict opens it.
addEventListener("hashchange", () => {
  const verdict = document.querySelector(":target")?.closest("details");
  if (verdict) Object.assign(verdict, { open: true }).scrollIntoView();
});
