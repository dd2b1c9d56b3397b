// Making and finding elements. Text only ever enters the page as text nodes.

export const byId = (id) => document.getElementById(id);
export const all = (selector) => document.querySelectorAll(selector);

/** Children that are false, null or empty are left out. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);
export const note = (...children) => element("p", { className: "note" }, ...children);
export const button = (className, onclick, ...children) =>
  element("button", { className, onclick }, ...children);

export const number = new Intl.NumberFormat("en").format;
export const count = (n, plural) => `${number(n)} ${n === 1 ? plural.slice(0, -1) : plural}`;

/** Takes the reader, and a keyboard's focus, to a heading. */
export function goTo(heading) {
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
}
