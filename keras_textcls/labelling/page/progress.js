// The side panels: the accuracy, whether to go on, and the classes.

import { $, counted, element, isolated, percent, shape } from "./dom.js";

const WORTHWHILE = 0.01;

export function drawAccuracy(state) {
  const { estimate } = state;
  $("#warming").hidden = Boolean(estimate);
  $("#train").classList.toggle("primary", Boolean(estimate) || (state.warm && !state.card));
  $("#history").toggleAttribute("hidden", !estimate);
  $("#advice").replaceChildren(...advice(state));
  if (!estimate) {
    Object.assign($("#warming"), { max: state.randomNeeded, value: state.random });
    $("#figure").replaceChildren(element("span", {}, "Not known yet"));
    $("#basis").textContent = `Every third text is drawn at random to measure it. You have answered ${state.random} of the ${state.randomNeeded} that it takes.`;
    return;
  }
  const [low, high] = estimate.interval.map(percent);
  $("#figure").replaceChildren(element("strong", {}, percent(estimate.accuracy)), element("span", {}, `${low} to ${high}`));
  $("#basis").textContent = `On ${estimate.rows} random texts${state.multiLabel ? ", with all their labels right" : ""}. The range holds 19 times in 20.`;
  drawHistory(estimate);
}

function advice({ estimate, classes, recent }) {
  const lacking = classes.filter((each) => !each.count).length;
  const missing = lacking ? ` ${lacking} of ${classes.length} classes ${lacking === 1 ? "has" : "have"} no example yet.` : "";
  if (!estimate) return [];
  const points = counted(Math.round(100 * estimate.gain), "point");
  const pays = estimate.gain >= WORTHWHILE;
  const [verdict, reason] = pays ? ["More labelling still pays.", `about ${points}`] : ["It is levelling off.", "less than a point"];
  return [element("b", { className: pays ? "good" : "" }, verdict), ` The last ${recent} answers added ${reason}.${missing}`];
}

function drawHistory({ history, interval }) {
  const values = [...history.map(([, accuracy]) => accuracy), ...interval];
  const [floor, ceiling] = [Math.floor(10 * Math.min(...values)) / 10, Math.ceil(10 * Math.max(...values)) / 10];
  const last = history.at(-1)[0];
  const x = (answers) => 36 + (236 * answers) / last;
  const y = (accuracy) => 76 - (68 * (accuracy - floor)) / (ceiling - floor);
  const chart = $("#history");
  chart.ariaLabel = history.map(([answers, accuracy]) => `${percent(accuracy)} after ${answers} answers`).join(", ");
  chart.replaceChildren(
    ...[floor, ceiling].flatMap((level) => [
      shape("path", { class: "grid", d: `M36 ${y(level)}H278` }),
      shape("text", { x: 30, y: y(level) + 4, "text-anchor": "end" }, percent(level)),
    ]),
    shape("text", { x: 36, y: 92 }, "0"),
    shape("text", { x: 278, y: 92, "text-anchor": "end" }, counted(last, "answer")),
    shape("path", { class: "range", d: `M${x(last)} ${y(interval[0])}V${y(interval[1])}` }),
    shape("polyline", { points: history.map(([answers, accuracy]) => `${x(answers)},${y(accuracy)}`).join(" ") }),
    ...history.map(([answers, accuracy]) => shape("circle", { cx: x(answers), cy: y(accuracy), r: 2.5 })),
  );
}

let drawn = "";

export function drawClasses(state, edit) {
  const rows = state.none.count ? [...state.classes, state.none] : state.classes;
  if (drawn === (drawn = JSON.stringify(rows))) return;
  const list = $("#classes");
  const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
  const row = (each) => {
    const button = element(
      "button",
      { className: "columns", title: "Rename, merge or describe", disabled: each === state.none, onclick: () => edit(each) },
      isolated(each.name),
      element("span", { className: each.count ? "" : "lacking" }, `${each.count}`),
      element("span", {}, each.share === null ? "" : each.share > 0 && each.share < 0.005 ? "<1%" : percent(each.share)),
    );
    button.style.setProperty("--share", each.share ?? 0);
    return element("li", {}, button);
  };
  list.replaceChildren(...rows.map(row));
  list.children[focused]?.firstChild.focus({ preventScroll: true });
}
