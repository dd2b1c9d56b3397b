// The view lives in the address, so that Reload, Back and a shared link restore it.

const FIELDS = "metric system against q match sort edit rows open ticked".split(" ");

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(FIELDS.map((field) => [field, given.get(field) ?? ""]));
}

/** Every field is a string, and the empty one stands for the default. */
export const view = read();
let notify;

function write(method) {
  const fields = new URLSearchParams(Object.entries(view).filter(([, value]) => value));
  history[method](null, "", `#${fields}`);
}

/** Changes the view. A step that is not worth a Back, such as a keystroke, replaces the last. */
export function change(fields, { replace = false } = {}) {
  Object.assign(view, fields);
  write(replace ? "replaceState" : "pushState");
  return notify();
}

/** Calls `listener` now, and whenever the view changes. */
export function watch(listener) {
  notify = listener;
  addEventListener("popstate", () => {
    // Ticks are the reader's work, which Back must not undo.
    const arrived = read();
    change({ ...arrived, ticked: view.ticked || arrived.ticked }, { replace: true });
  });
  return notify();
}
