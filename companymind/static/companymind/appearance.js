// The page's colours and preferences, for what is painted on a canvas.

export const stillness = matchMedia("(prefers-reduced-motion: reduce)");
export const darkness = matchMedia("(prefers-color-scheme: dark)");

/** A custom property as a colour that a canvas understands. */
export function colour(name, className = "") {
  const probe = Object.assign(document.createElement("span"), { className, hidden: true });
  probe.style.color = `var(--${name})`;
  document.body.append(probe);
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

export const kindColour = (kind) => colour("kind", `kind kind-${kind}`);
