// The text being labelled, and the list of classes below it.

import { $, element, isolated, labelsInWords, percent, plain } from "./dom.js";

const MOST_CHARACTERS = 50000;
const filter = $("#filter");
const list = $("#options");

export class Card {
  /** `decide(labels)` saves an answer, and `addClass(name)` resolves to whether it was added. */
  constructor(decide, addClass) {
    Object.assign(this, { decide, addClass, shown: null, classes: [], options: [] });
    filter.addEventListener("input", () => this.drawOptions());
  }

  /** The order of the classes is fixed while a text is shown, so no key changes its meaning. */
  show(card, state, note = "") {
    const identity = (each) => JSON.stringify([each?.text, each?.answered, each?.labels]);
    const isNew = identity(card) !== identity(this.shown);
    const names = JSON.stringify(state.classes.map((each) => [each.name, each.description]));
    $("#card").hidden = !card;
    $("#aside").hidden = !note;
    if (!card) this.shown = null;
    if (!card || (!isNew && names === this.names)) return;
    Object.assign(this, { shown: card, names, several: state.multiLabel });
    const guesses = new Map(card.guesses);
    const chance = (name) => (card.answered ? Number(card.labels?.includes(name) ?? 0) : guesses.get(name));
    this.classes = state.classes
      .map((each) => ({ ...each, chance: chance(each.name) }))
      .sort((a, b) => (b.chance ?? 0) - (a.chance ?? 0));
    $("#none").classList.toggle("likely", !this.several && chance(state.none.name) > this.classes[0].chance);
    if (isNew) {
      this.ticked = new Set(this.classes.filter((each) => each.chance >= 0.5).map((each) => each.name));
      $("#aside span").replaceChildren(note, card.answered ? isolated(labelsInWords(card.labels), "tag") : "");
      filter.value = "";
    }
    this.drawOptions();
    if (isNew) this.drawText(card.text);
    if (!$("dialog[open]")) filter.focus({ preventScroll: true });
  }

  drawText(text) {
    const box = $("#text");
    const rest = text.length - MOST_CHARACTERS;
    const lines = text.slice(0, MOST_CHARACTERS).replace(/\r\n?/g, "\n").split(/\n\s*\n/);
    box.replaceChildren(...lines.map((line) => element("p", { dir: "auto" }, line)));
    if (rest > 0) box.append(element("p", { className: "quiet" }, `… and ${rest.toLocaleString("en")} more characters`));
    box.classList.toggle("short", text.length < 160 && lines.length < 3);
    box.scrollTop = 0;
    // Once a text does not fit, fewer classes are listed for good, so that they keep their places.
    if (box.scrollHeight > box.clientHeight) list.classList.add("few");
    box.animate({ opacity: [0.3, 1] }, 120);
  }

  drawOptions() {
    const typed = plain(filter.value);
    const holds = (text) => typed.split(" ").every((word) => plain(text).includes(word));
    const rank = ({ name, description }) =>
      [!typed || plain(name) === typed, plain(name).startsWith(typed), holds(name), holds(`${name} ${description}`)].indexOf(true);
    this.options = this.classes.filter((each) => rank(each) >= 0).sort((a, b) => rank(a) - rank(b));
    // Where the classes are digits, as ratings are, a key must give the class of that name.
    const ownKeys = this.classes.every((each) => /^\d$/.test(each.name));
    this.options.forEach((each, place) => (each.key = typed ? "" : ownKeys ? each.name : place < 9 ? `${place + 1}` : ""));
    $("#none kbd").hidden = this.options.some((each) => each.key === "0");
    if (typed && !this.classes.some((each) => plain(each.name) === typed)) {
      this.options.push({ name: filter.value.trim(), isNew: true });
    }
    list.replaceChildren(...this.options.map((each, place) => this.row(each, place)));
    list.style.setProperty("--rows", this.classes.length);
    // A typing mistake must not add a class with one more key, so that row is never preselected.
    this.highlight(this.options[0].isNew || (this.several && !typed) ? -1 : 0);
    list.scrollTop = 0;
  }

  row(option, place) {
    const shownChance = option.chance !== undefined && !this.shown.answered;
    const row = element(
      "li",
      { id: `option-${place}`, role: "option", title: option.description ?? "", onclick: () => this.take(option) },
      element("kbd", {}, option.isNew ? "+" : option.key),
      element("span", { className: "name" }, option.isNew && "Add the class ", isolated(option.name)),
      isolated(option.description ?? "", "description"),
      element("span", { className: "chance" }, shownChance ? (option.chance < 0.005 ? "<1%" : percent(Math.min(option.chance, 0.99))) : ""),
    );
    if (this.several && !option.isNew) row.ariaChecked = this.ticked.has(option.name);
    row.style.setProperty("--share", shownChance ? option.chance : 0);
    return row;
  }

  highlight(place) {
    this.place = place;
    [...list.children].forEach((row, each) => (row.ariaSelected = each === place));
    filter.setAttribute("aria-activedescendant", place < 0 ? "" : `option-${place}`);
    list.children[place]?.scrollIntoView({ block: "nearest" });
  }

  move(step) {
    this.highlight(Math.max(this.several ? -1 : 0, Math.min(this.place + step, this.options.length - 1)));
  }

  /** Takes the class that has this key, and says whether there is one. */
  press(key) {
    const option = this.options.find((each) => each.key === key);
    if (option) this.take(option);
    return Boolean(option);
  }

  enter() {
    if (this.place >= 0) this.take(this.options[this.place]);
    else if (filter.value) this.move(1);
    else this.save();
  }

  save() {
    this.decide(this.classes.map((each) => each.name).filter((name) => this.ticked.has(name)));
  }

  async take({ name, isNew }) {
    if (isNew && !(await this.addClass(name))) return;
    if (!this.several) return this.decide([name]);
    if (!this.ticked.delete(name)) this.ticked.add(name);
    this.clear();
  }

  clear() {
    filter.value = "";
    filter.focus({ preventScroll: true });
    this.drawOptions();
  }
}
