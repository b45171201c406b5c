// The draft is held here and drawn by the server. Nothing is saved until it is accepted.

import { attempt, memory, post, request, root, say, showLastDecision, undoLastDecision } from "./shared.js";

const MOST_PASSED = 5000;
const main = document.querySelector("main");
const text = document.getElementById("text");
const panel = document.getElementById("panel");
const opened = JSON.parse(main.dataset.case);
// A link to the case alone still leads on to cases of its kind.
const query = new URLSearchParams(location.search);
query.set("kind", opened.kind);

let draft = opened.answer;
let drawnPanel = panel.innerHTML;
const earlier = [];
let activeTumor = 0;
let insist = false;
let leaving = false;
let usingPointer = false;

// Steps run one at a time, so that a quick Enter saves what was just chosen, and only once.
let queue = Promise.resolve();
function enqueue(step) {
  queue = queue.then(() => leaving || attempt(step));
}

// An edit that the server refuses is not made.
async function show(answer, parts = ["text", "panel"]) {
  const drawn = await post(opened.number, "preview", { answer });
  const focused = usingPointer ? "" : document.activeElement.id;
  draft = answer;
  drawnPanel = drawn.panel;
  insist = false;
  say("");
  for (const part of parts) if (part in drawn) document.getElementById(part).innerHTML = drawn[part];
  document.getElementById(focused)?.focus();
  activate(activeTumor);
}

async function edit(change, parts) {
  const [before, changed] = [draft, structuredClone(draft)];
  change(changed);
  try {
    await show(changed, parts);
    earlier.push(before);
  } catch (error) {
    // The controls must not go on showing what was refused.
    panel.innerHTML = drawnPanel;
    activate(activeTumor);
    throw error;
  }
}

function activate(place) {
  activeTumor = Math.max(0, Math.min(place, draft.tumors.length - 1));
  for (const card of panel.querySelectorAll(".tumor")) {
    card.classList.toggle("active", draft.tumors.length > 1 && +card.dataset.tumor === activeTumor);
  }
}

// In code points of the report, without the white space at its ends.
function selectedSpan() {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.containsNode(text, true)) return null;
  const range = selection.getRangeAt(0).cloneRange();
  if (!text.contains(range.startContainer)) return null;
  if (!text.contains(range.endContainer)) range.setEnd(text, text.childNodes.length);
  const before = new Range();
  before.setStart(text, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const phrase = range.toString();
  const start = [...before.toString()].length + phrase.length - phrase.trimStart().length;
  return phrase.trim() ? [start, start + [...phrase.trim()].length] : null;
}

function coding(tumor, axis) {
  return panel.querySelector(`[data-tumor="${tumor}"] [data-axis="${axis}"]`);
}

async function findCodes({ tumor, axis }) {
  const input = coding(tumor, axis).querySelector("input");
  const partner = draft.tumors[tumor][axis === "site" ? "histology" : "site"];
  const found = await request(`${root}codes?${new URLSearchParams({ axis, partner, query: input.value })}`);
  input.nextElementSibling.innerHTML = await found.text();
}

function moveInMatches(input, step) {
  const current = input.nextElementSibling.querySelector(".current");
  const next = step > 0 ? current?.nextElementSibling : current?.previousElementSibling;
  if (!next) return;
  current.classList.remove("current");
  next.classList.add("current");
  next.scrollIntoView({ block: "nearest" });
}

async function moveOn(step, body) {
  const passed = [...(memory.get("passed") ?? []), opened.number].slice(-MOST_PASSED);
  const reply = await post(opened.number, step, { ...body, passed, revision: opened.revision }, `?${query}`);
  if (reply.query) {
    insist = true;
    return say(reply.query);
  }
  memory.set("passed", passed);
  memory.set("last", step === "decide" ? { ...opened, answer: draft, revision: reply.revision, query: `?${query}` } : null);
  leaving = true;
  location.assign(reply.next);
}

const actions = {
  accept: () => moveOn("decide", { answer: draft, insist }),
  skip: () => (!earlier.length || confirm("Leave this case without saving your changes?")) && moveOn("skip"),
  delete: () => confirm("Delete this case and its text from the database?") && moveOn("delete"),
  async undo() {
    if (!earlier.length) return undoLastDecision().then(() => (leaving = true));
    await show(earlier.at(-1));
    earlier.pop();
  },
  async add() {
    await edit((answer) => answer.tumors.push({ site: "", histology: "", findings: {}, evidence: {}, reportable: "", origin: null }));
    activate(draft.tumors.length - 1);
    await actions.search({ tumor: activeTumor, axis: "site" });
  },
  remove: ({ tumor }) => edit((answer) => answer.tumors.splice(tumor, 1)),
  promote: ({ tumor }) => edit((answer) => answer.tumors.unshift(...answer.tumors.splice(tumor, 1))),
  async choose({ tumor, axis, value }) {
    await edit((answer) => Object.assign(answer.tumors[tumor], { [axis]: value, reportable: "" }));
    if (!draft.tumors[tumor].histology) await actions.search({ tumor, axis: "histology" });
  },
  async search(where) {
    const search = coding(where.tumor, where.axis).querySelector(".search");
    search.hidden = false;
    search.firstElementChild.focus();
    await findCodes(where);
    search.scrollIntoView({ block: "nearest" });
  },
  mark({ tumor, axis }) {
    const span = selectedSpan();
    if (!span) throw new Error("Select a phrase of the report first.");
    return edit((answer) => (answer.tumors[tumor].evidence[axis] = span));
  },
  show({ tumor, axis }) {
    const [start] = draft.tumors[tumor].evidence[axis];
    const piece = text.querySelector(`[data-start="${start}"]`);
    piece.scrollIntoView({ block: "center" });
    piece.animate({ outlineColor: ["currentColor", "transparent"] }, 1200);
  },
  label() {
    const input = document.getElementById("new-label");
    const name = input.value.trim().toLowerCase().replace(/\s+/g, " ");
    input.blur();
    return name && edit((answer) => answer.labels.push(name));
  },
};

function placeOf(element) {
  const tumor = +(element.closest("[data-tumor]")?.dataset.tumor ?? activeTumor);
  return { tumor, axis: element.closest("[data-axis]")?.dataset.axis, value: element.value };
}

// A control that has been drawn again since it was used may stand for another tumour.
function enqueueFor(element, step) {
  const where = placeOf(element);
  enqueue(() => element.isConnected && step(where));
}

main.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  // The second half of a double click would land on the next case, or the next tumour.
  if (!button || (event.detail > 1 && button.dataset.action !== "undo")) return;
  if (usingPointer) button.blur();
  enqueueFor(button, actions[button.dataset.action]);
});

main.addEventListener("pointerdown", (event) => {
  usingPointer = true;
  activate(placeOf(event.target).tumor);
});

panel.addEventListener("focusin", (event) => activate(placeOf(event.target).tumor));
panel.addEventListener("input", ({ target }) => target.type === "search" && enqueueFor(target, findCodes));
panel.addEventListener("change", ({ target }) => {
  const { tumor, axis, value } = placeOf(target);
  const { checked, dataset } = target;
  if (usingPointer && target.type !== "text" && target.type !== "search") target.blur();
  if ("code" in dataset) enqueue(() => actions.choose({ tumor, axis, value }));
  if ("reportable" in dataset) enqueue(() => edit((answer) => (answer.tumors[tumor].reportable = checked ? "yes" : "no"), []));
  if ("label" in dataset) {
    enqueue(() => edit((answer) => (answer.labels = answer.labels.filter((each) => each !== value).concat(checked ? [value] : []))));
  }
  if ("finding" in dataset) {
    const change = (answer) => {
      answer.tumors[tumor].findings[dataset.finding] = value;
      delete answer.tumors[tumor].evidence[dataset.finding];
    };
    // The panel is left alone, since the next finding may be half typed.
    enqueue(() => edit(change, ["text"]));
  }
});

function searchOrMark(axis) {
  if (draft.tumors.length) return actions[selectedSpan() ? "mark" : "search"]({ tumor: activeTumor, axis });
}

const keys = { enter: actions.accept, n: actions.skip, u: actions.undo };
if (opened.kind === "report") Object.assign(keys, { t: actions.add, s: () => searchOrMark("site"), h: () => searchOrMark("histology") });
else keys.l = () => document.getElementById("new-label").focus();

// In a field, Enter finishes that field. Returns whether the key was used.
function keyInField(field, key) {
  if (field.type === "search" && key.startsWith("arrow")) {
    if (key !== "arrowdown" && key !== "arrowup") return false;
    enqueueFor(field, () => moveInMatches(field, key === "arrowdown" ? 1 : -1));
  } else if (field.type === "search" && key === "enter") {
    enqueueFor(field, (where) => {
      const value = field.nextElementSibling.querySelector(".current")?.value;
      return value && actions.choose({ ...where, value });
    });
  } else if (field.id === "new-label" && key === "enter") {
    enqueue(actions.label);
  } else if (key === "enter" || key === "escape") {
    field.blur();
    if (field.type === "search") field.parentElement.hidden = true;
  } else {
    return false;
  }
  return true;
}

document.addEventListener("keydown", (event) => {
  usingPointer = false;
  const { target } = event;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("select, input:not([type=checkbox])")) {
    if (keyInField(target, key)) event.preventDefault();
  } else if (/^[1-9]$/.test(key)) {
    activate(key - 1);
  } else if (Object.hasOwn(keys, key) && !(key === "enter" && target.matches("a, button, summary"))) {
    event.preventDefault();
    // A key that is held down must not accept cases unseen.
    if (!event.repeat) enqueue(keys[key]);
  }
});

addEventListener("beforeunload", (event) => earlier.length && !leaving && event.preventDefault());

for (const time of document.querySelectorAll("time")) time.textContent = new Date(time.dateTime).toLocaleString();
(text.querySelector("mark.histology") ?? text.querySelector("mark"))?.scrollIntoView({ block: "center" });
// So that the arrow keys scroll the report.
text.focus({ preventScroll: true });
activate(0);
showLastDecision();

const undone = memory.get("undone");
memory.set("undone", null);
if (undone?.number === opened.number) {
  enqueue(async () => {
    if (JSON.stringify(undone.answer) !== JSON.stringify(draft)) await edit((answer) => Object.assign(answer, undone.answer));
    say("Your decision is undone. Accept again to save what is shown.");
  });
}
if (opened.kind === "synopsis") {
  attempt(async () => {
    for (const [part, drawn] of Object.entries(await post(opened.number, "aids", {}))) document.getElementById(part).innerHTML = drawn;
  });
}
