// Building elements. Strings become text nodes and are never parsed, so users' text stays text.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

/** A user's text, whose direction must not leak into ours. */
export const isolated = (text, className = "") => element("bdi", { className }, text);

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Without case, accents and underscores, for matching what is typed. */
export const plain = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[_\s]+/g, " ").trim().toLowerCase();

export const labelsInWords = (labels) => (labels ? labels.join(", ") || "no class" : "skipped");
