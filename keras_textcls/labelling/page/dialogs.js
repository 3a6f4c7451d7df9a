// The dialogs: lists of texts, editing a class, and the final model.

import { $, counted, element, isolated, labelsInWords, percent } from "./dom.js";
import { ask } from "./server.js";

const EXCERPT = 220;

/** The part of a text around the first word of the query, with that word marked. */
function excerpt(text, query) {
  const word = query.trim().split(/\s+/)[0];
  const at = word ? text.toLowerCase().indexOf(word.toLowerCase()) : -1;
  if (at < 0) return [text.slice(0, EXCERPT)];
  const [start, end] = [at > 80 ? at - 40 : 0, at + word.length];
  return [(start ? "…" : "") + text.slice(start, at), element("mark", {}, text.slice(at, end)), text.slice(end, start + EXCERPT)];
}

/** A dialog that lists what the server finds for its input. Returns a function that opens it. */
export function textList(name, choose) {
  const dialog = $(`#${name}`);
  const [input, list] = [$("input", dialog), $("ul", dialog)];
  const say = (line) => list.replaceChildren(element("li", { className: "quiet" }, line));
  let timer;
  async function find() {
    const query = input.value;
    const row = (card) => {
      const onclick = () => (dialog.close(), choose(card));
      const text = element("span", { dir: "auto" }, ...excerpt(card.text, query));
      return element("li", {}, element("button", { onclick }, text, card.answered && isolated(labelsInWords(card.labels), "tag")));
    };
    try {
      const cards = await ask(`${name}?query=${encodeURIComponent(query)}`);
      if (query !== input.value) return;
      if (cards.length) list.replaceChildren(...cards.map(row));
      else say(query ? "Nothing was found." : "Texts will be listed here.");
    } catch (error) {
      say(error.message);
    }
  }
  input.oninput = () => (clearTimeout(timer), (timer = setTimeout(find, 150)));
  dialog.onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: event.target === input && !event.isComposing ? 1 : 0 }[event.key];
    if (step) event.preventDefault(), stops[stops.indexOf(event.target) + step]?.focus();
  };
  return (query = input.value) => {
    input.value = query;
    list.replaceChildren();
    dialog.showModal();
    input.select();
    find();
  };
}

/** Adds a class, or renames, merges or describes `old`. `change` resolves to an error or to nothing. */
export function editClass(old, state, change, search) {
  const [dialog, form, note] = [$("#class"), $("#class-form"), $("#class-note")];
  const { title, description } = form.elements;
  const others = [...state.classes, state.none].filter((each) => each.name !== old?.name);
  const target = () => others.find((each) => each.name.toLowerCase() === title.value.trim().toLowerCase());
  $("h2", dialog).textContent = old ? "Edit the class" : "Add a class";
  $("#names").replaceChildren(...(old ? others : []).map((each) => element("option", { value: each.name })));
  [title.value, description.value] = [old?.name ?? "", old?.description ?? ""];
  title.oninput = () => {
    $("#keep").textContent = old && target() ? "Merge" : "Save";
    $("#keep").disabled = Boolean(!old && target());
    if (!old) note.textContent = target() ? "That class exists." : "";
    else if (target()) note.textContent = `Its ${counted(old.count, "answer")} will get that class. This cannot be undone.`;
    else note.textContent = "To merge it into another class, give it that class's name.";
  };
  title.oninput();
  $("#cancel").onclick = () => dialog.close();
  $("#examples").hidden = !old;
  $("#examples").onclick = () => (dialog.close(), search(old.name.replaceAll("_", " ")));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const name = title.value.trim();
    let error = old && name !== old.name && (await change("rename", { old: old.name, new: name }));
    if (!error && !target()) error = await change("add_class", { name, description: description.value });
    if (error) note.textContent = error;
    else dialog.close();
  };
  dialog.showModal();
  title.select();
}

let drawn = "";

export function drawTraining(training) {
  if (drawn === (drawn = JSON.stringify(training))) return;
  const { stage, done, lines, validation } = training;
  const dialog = $("#training");
  const code = (text) => element("pre", { className: "command" }, text);
  const line = (text) => element("p", {}, text);
  $("#train").textContent = { idle: "Train the model", running: "Training…", done: "Show the trained model", failed: "Training failed" }[stage];
  $("h2", dialog).textContent = { done: "The model is ready", failed: "Training failed" }[stage] ?? "Training the model";
  $("progress", dialog).hidden = stage !== "running";
  if (done) $("progress", dialog).value = done;
  else $("progress", dialog).removeAttribute("value");
  $("#again").hidden = stage === "running";
  $("#log").textContent = lines.join("\n");
  $("#log").hidden = !lines.length;
  $("#log").scrollTop = $("#log").scrollHeight;
  const outcome = {
    running: () => [line("A small network is learning from your answers and the inbox. It takes a few minutes, and you can go on meanwhile.")],
    failed: () => [line(training.error)],
    done: () => [
      line(validation ? `It is right on ${percent(validation.accuracy)} of ${validation.rows} held-out texts, and was saved as:` : "Its accuracy is unknown, since too few random texts are answered. It was saved as:"),
      code(training.file),
      line("To export it as one ONNX file, run:"),
      code(training.export),
    ],
  }[stage];
  $("#outcome").replaceChildren(...(outcome?.() ?? []));
}
