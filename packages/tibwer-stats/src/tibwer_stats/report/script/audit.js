// Ticking the references to correct, and saving them.

import { change, view } from "./address.js";
import { button, element } from "./dom.js";

const ticked = () => new Set(view.ticked.split(" ").filter(Boolean));

function toggle(key) {
  const keys = ticked();
  if (!keys.delete(key)) keys.add(key);
  change({ ticked: [...keys].join(" ") }, { replace: true });
}

export const drawTick = (key, label) =>
  element("input", {
    type: "checkbox",
    ariaLabel: `Correct ${label}`,
    checked: ticked().has(key),
    onchange: () => toggle(key),
  });

/** `lines` is the table's CSV. Python wrote it, and has already made its formulas text. */
export function drawSave([header, ...lines], keyOf) {
  const saved = element("span", { className: "note", role: "status" });
  const save = button("toggle", () => {
    const keys = ticked();
    const chosen = lines.filter((_, k) => keys.has(keyOf(k)));
    saved.textContent = chosen.length ? ` Saved ${chosen.length}.` : " Tick some rows first.";
    if (!chosen.length) return;
    // Without a byte order mark, Excel misreads Tibetan.
    const file = new Blob(["\ufeff", [header, ...chosen, ""].join("\r\n")], { type: "text/csv" });
    element("a", { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
  });
  save.textContent = "Save the ticked rows as CSV";
  return element("p", { className: "save" }, save, saved);
}
