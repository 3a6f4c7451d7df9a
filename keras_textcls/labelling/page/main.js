// The page's state, its keys, and saving answers. The server holds everything that must last.

import { Card } from "./card.js";
import { drawTraining, editClass, textList } from "./dialogs.js";
import { $, counted, isolated, labelsInWords } from "./dom.js";
import { drawAccuracy, drawClasses } from "./progress.js";
import { ask } from "./server.js";

const POLL_MILLISECONDS = 700;

let state = null;
let detour = null; // A text from a list, which is shown in place of the next one.
let changes = 0; // Counts up before and after each change, so it is odd while one is under way.
let unsaved = ""; // Stays on the page until a change succeeds.

const card = new Card(decide, async (name) => !(await changeOrSay("The class was not added.", "add_class", { name })));
const open = {
  search: textList("search", (found) => visit({ card: found, note: "Found by your search", from: "search" })),
  answers: textList("answers", (found) => visit({ card: found, note: "Correcting your answer: " })),
  help: () => $("#help").showModal(),
};

function draw(fresh = state) {
  state = fresh;
  say(unsaved || state.trouble);
  card.show(detour?.card ?? state.card, state, detour?.note);
  $("#empty").hidden = Boolean(card.shown);
  if (state.warm) {
    $("#empty h2").textContent = "You have been through the whole inbox.";
    $("#empty p").textContent = "Train the model, or look over your answers.";
  }
  $("#none").disabled = $("#skip").disabled = $("#save").disabled = !card.shown;
  $("#save").hidden = !state.multiLabel;
  $("#saved").replaceChildren(
    `${counted(state.answered, "answer")}${state.skipped ? ` and ${state.skipped} skipped` : ""} in `,
    isolated(state.file),
    ` · ${counted(state.inbox, "text")}${state.unread ? ", still being read" : ""}`,
  );
  drawAccuracy(state);
  drawClasses(state, edit);
  drawTraining(state.training);
}

function say(problem) {
  $("#problem").hidden = !problem;
  if ($("#problem").textContent !== (problem ?? "")) $("#problem").textContent = problem;
}

/** Sends a change, and resolves to an error's message or to nothing. Keys wait for the result. */
async function change(path, body, then = () => {}) {
  if (changes % 2) return "The last change is still being saved.";
  changes += 1;
  try {
    const fresh = await ask(path, body);
    unsaved = "";
    then(fresh.result);
    draw(fresh);
  } catch (error) {
    return error.message;
  } finally {
    changes += 1;
  }
}

async function changeOrSay(failure, ...request) {
  if (changes % 2) return true;
  const error = await change(...request);
  if (error) say((unsaved = `${failure} ${error}`));
  return Boolean(error);
}

function decide(labels) {
  if (!card.shown) return;
  const { text, answered } = card.shown;
  changeOrSay("That answer was not saved.", "answer", { text, labels, correcting: answered }, () => {
    $("#last").replaceChildren(isolated(labelsInWords(labels), "tag"), isolated(text.slice(0, 200)));
    if (detour?.from) open[detour.from]();
    detour = null;
  });
}

function undo() {
  changeOrSay("Nothing was undone.", "undo", {}, (undone) => {
    $("#last").textContent = undone ? "Undone." : "There is nothing to undo.";
    detour = undone?.answered ? { card: undone, note: "Back to your earlier answer: " } : null;
  });
}

function visit(found) {
  detour = found;
  draw();
}

function train() {
  changeOrSay("Training did not start.", "train", {}, () => $("#training").open || $("#training").showModal());
}

const edit = (old) => editClass(old, state, change, open.search);
const none = () => decide(state.multiLabel ? [] : [state.none.name]);
const scroll = (pages) => $("#text").scrollBy({ top: pages * 0.8 * $("#text").clientHeight, behavior: "smooth" });

/** What a key does. Once something is typed, most keys belong to the input. */
function action({ key, shiftKey, ctrlKey, metaKey, altKey, target }) {
  const typing = $("#filter").value !== "";
  if (ctrlKey || metaKey || altKey) return key === "z" && !typing && !altKey ? undo : null;
  if (target.closest("button") && (key === "Enter" || key === " ")) return null;
  const always = card.shown && {
    Enter: () => card.enter(),
    ArrowDown: () => card.move(1),
    ArrowUp: () => card.move(-1),
    PageDown: () => scroll(1),
    PageUp: () => scroll(-1),
    Escape: () => (typing || !detour ? card.clear() : visit(null)),
  };
  const idle = !typing && {
    ArrowLeft: undo,
    ArrowRight: () => decide(null),
    " ": () => scroll(shiftKey ? -1 : 1),
    "/": () => open.search(),
    ",": () => open.answers(),
    "?": open.help,
  };
  if (idle && card.shown && /^\d$/.test(key)) return () => card.press(key) || (key === "0" && none());
  return always?.[key] || idle[key];
}

document.addEventListener("keydown", (event) => {
  if (!state || event.isComposing || event.target.closest("dialog")) return;
  const act = action(event);
  if (act) {
    event.preventDefault();
    // A key that is held down may move or scroll, but must not answer text after text.
    if (!event.repeat || /^(Arrow(Up|Down)|Page.*| )$/.test(event.key)) act();
  } else if (/^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
    $("#filter").focus({ preventScroll: true });
  }
});

const clicks = {
  undo,
  none,
  skip: () => decide(null),
  save: () => card.save(),
  back: () => visit(null),
  add: () => edit(null),
  train: () => (state.training.stage === "idle" ? train() : $("#training").showModal()),
  again: train,
};
for (const [id, click] of Object.entries(clicks)) $(`#${id}`).onclick = () => state && click();
for (const button of document.querySelectorAll("[data-opens]")) button.onclick = () => open[button.dataset.opens]();
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclose = () => $("dialog[open]") || $("#filter").focus({ preventScroll: true });
}

async function poll() {
  const before = changes;
  try {
    const fresh = await ask("state");
    if (changes === before && before % 2 === 0) draw(fresh); // Otherwise it is out of date.
  } catch (error) {
    say(unsaved || `${error.message} Your earlier answers are saved.`);
  }
  setTimeout(poll, state?.warm ? POLL_MILLISECONDS : 150);
}

poll();
