// Turns a case's clicks and keys into edits and decisions.

import { accept, erase, mayAccept, page, reopen, skip, undoDecision } from "./deciding.js";
import { activate, draft, edit, focusReport, nameUndo, opened, panel, restore, text, undoEdit } from "./draft.js";
import { selectedSpan } from "./selection.js";
import { attempt, post, request, root } from "./shared.js";

const main = document.querySelector("main");
const scroller = opened.kind === "report" ? text : text.parentElement;
let usingPointer = false;

// Steps run one at a time, so that a quick Enter saves what was just chosen, and only once.
let queue = Promise.resolve();
function enqueue(step) {
  queue = queue.then(() => page.leaving || attempt(step));
}

const searchOf = ({ tumor, axis }) => document.getElementById(`search-${axis}-${tumor}`);

async function findCodes(where) {
  const input = searchOf(where);
  const partner = draft.answer.tumors[where.tumor][where.axis === "site" ? "histology" : "site"];
  // No match of an earlier query may be chosen if this one fails.
  input.nextElementSibling.querySelector(".current")?.classList.remove("current");
  const found = await request(`${root}codes?${new URLSearchParams({ axis: where.axis, partner, query: input.value })}`);
  input.nextElementSibling.innerHTML = await found.text();
}

function closeSearch(input) {
  input.value = "";
  input.parentElement.hidden = true;
  focusReport();
}

function moveInMatches(matches, step) {
  const current = matches.querySelector(".current");
  const next = !current ? matches.querySelector("button") : step > 0 ? current.nextElementSibling : current.previousElementSibling;
  if (!next) return;
  current?.classList.remove("current");
  next.classList.add("current");
  next.scrollIntoView({ block: "nearest" });
}

const actions = {
  skip,
  reopen,
  delete: erase,
  async accept() {
    if (opened.kind === "synopsis") await actions.label();
    await accept();
  },
  undo: () => (draft.earlier.length ? undoEdit() : undoDecision()),
  async add() {
    await edit((answer) => answer.tumors.push({ site: "", histology: "", findings: {}, evidence: {}, reportable: "", origin: null }));
    activate(draft.answer.tumors.length - 1);
    await actions.search({ tumor: draft.activeTumor, axis: "site" });
  },
  remove: ({ tumor }) => edit((answer) => answer.tumors.splice(tumor, 1)),
  promote: ({ tumor }) => edit((answer) => answer.tumors.unshift(...answer.tumors.splice(tumor, 1))),
  // The other version's evidence is in another text.
  inherit: ({ value }) => edit((answer) => (answer.tumors = JSON.parse(value).map((each) => ({ ...each, evidence: {}, origin: null })))),
  visit({ tumor }) {
    activate(tumor);
    panel.querySelector(`.tumor[data-tumor="${draft.activeTumor}"]`)?.scrollIntoView({ block: "start" });
  },
  async choose({ tumor, axis, value }) {
    if (!searchOf({ tumor, axis }).parentElement.hidden) closeSearch(searchOf({ tumor, axis }));
    await edit((answer) => (answer.tumors[tumor][axis] = value));
    if (!draft.answer.tumors[tumor].histology) await actions.search({ tumor, axis: "histology" });
  },
  async search(where) {
    const search = searchOf(where).parentElement;
    search.hidden = false;
    search.firstElementChild.focus();
    await findCodes(where);
    search.scrollIntoView({ block: "nearest" });
  },
  mark({ tumor, axis }) {
    const span = selectedSpan(text);
    if (!span) throw new Error("Select a phrase of the report first.");
    return edit(({ tumors }) => {
      tumors[tumor].evidence[axis] = span;
      tumors[tumor].marked = [...(tumors[tumor].marked ?? []), axis];
    });
  },
  show({ value }) {
    const piece = text.querySelector(`[data-start="${value}"]`);
    piece?.scrollIntoView({ block: "center" });
    piece?.animate({ outlineColor: ["currentColor", "transparent"] }, 1200);
  },
  label() {
    const input = document.getElementById("new-label");
    const name = input.value.trim().toLowerCase().replace(/\s+/g, " ");
    input.value = "";
    focusReport();
    return name && edit((answer) => answer.labels.push(name));
  },
};

function placeOf(element) {
  const tumor = +(element.closest("[data-tumor]")?.dataset.tumor ?? draft.activeTumor);
  return { tumor, axis: element.closest("[data-axis]")?.dataset.axis, value: element.value };
}

// A control that has been drawn again since it was used may stand for another tumour.
function enqueueFor(element, step) {
  const where = placeOf(element);
  enqueue(() => {
    if (element.isConnected) return step(where);
    if (step === actions.choose) draft.failure = "The form was drawn again before your choice of a code.";
  });
}

main.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  // The second half of a double click would land on the next case, or the next tumour.
  if (!button || event.detail > 1) return;
  if (usingPointer) focusReport();
  enqueueFor(button, actions[button.dataset.action]);
});

main.addEventListener("pointerdown", (event) => {
  usingPointer = true;
  activate(placeOf(event.target).tumor);
});

// By a control's `data-edit`.
const edits = {
  code: (where) => actions.choose(where),
  reportable: ({ tumor }, { checked }) => edit((answer) => (answer.tumors[tumor].reportable = checked ? "yes" : "no")),
  known: ({ tumor }, { checked }) => edit((answer) => (answer.tumors[tumor].known = checked)),
  report: ({ value }, { name }) => edit((answer) => (answer[name] = value)),
  label: ({ value }, { checked }) => edit((answer) => (answer.labels = answer.labels.filter((each) => each !== value).concat(checked ? [value] : []))),
  // The panel is left alone, since the next finding may be half typed.
  finding: ({ tumor, value }, { name, target }) => edit((answer) => (answer.tumors[tumor].findings[name] = value), target.isConnected),
};

panel.addEventListener("focusin", (event) => activate(placeOf(event.target).tumor));
panel.addEventListener("input", ({ target }) => target.type === "search" && enqueueFor(target, findCodes));
panel.addEventListener("change", ({ target }) => {
  if (!target.dataset.edit) return;
  const [where, { name, checked }] = [placeOf(target), target];
  if (usingPointer && target.type !== "text") focusReport();
  target.closest(".finding")?.querySelector("[data-action=show]")?.remove();
  enqueue(() => edits[target.dataset.edit](where, { name, checked, target }));
});

function searchOrMark(axis) {
  if (draft.answer.tumors.length) return actions[selectedSpan(text) ? "mark" : "search"]({ tumor: draft.activeTumor, axis });
}

function clear() {
  const choice = document.getElementById("finding-not_reportable");
  if (choice.disabled) throw new Error("Remove the reportable tumours first, or untick their Reportable.");
  return edit((answer) => (answer.case_finding = choice.value));
}

const keys = { enter: actions.accept, n: actions.skip, u: actions.undo };
if (opened.kind === "report") Object.assign(keys, { t: actions.add, x: clear, s: () => searchOrMark("site"), h: () => searchOrMark("histology") });
else keys.l = () => document.getElementById("new-label").focus();

// In a field, Enter finishes that field. Returns whether the key was used.
function keyInField(field, key) {
  if (field.type === "search" && (key === "arrowdown" || key === "arrowup")) {
    enqueueFor(field, () => moveInMatches(field.nextElementSibling, key === "arrowdown" ? 1 : -1));
  } else if (field.type === "search" && key === "enter") {
    enqueueFor(field, (where) => {
      const value = field.nextElementSibling.querySelector(".current")?.value;
      if (value) return actions.choose({ ...where, value });
      if (field.value.trim()) moveInMatches(field.nextElementSibling, 1);
      else closeSearch(field);
    });
  } else if (field.type === "search" && key === "escape") {
    closeSearch(field);
  } else if (field.id === "new-label" && key === "enter") {
    enqueue(actions.label);
  } else if (key === "enter" || key === "escape") {
    if (field.id === "new-label") field.value = "";
    focusReport();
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
  const isTyping = target.matches("input:not([type=checkbox], [type=radio])");
  const isList = target.matches("select");
  if (key === "pagedown" || key === "pageup") {
    event.preventDefault();
    scroller.scrollBy(0, scroller.clientHeight * (key === "pagedown" ? 0.85 : -0.85));
  } else if ((isTyping || isList) && keyInField(target, key)) {
    event.preventDefault();
  } else if (!isTyping) {
    // In a list, a letter would choose the value that starts with it.
    if (isList && /^\S$/u.test(key)) event.preventDefault();
    if (/^[1-9]$/.test(key)) actions.visit({ tumor: key - 1 });
    if (!Object.hasOwn(keys, key) || (key === "enter" && target.matches("a, button, summary"))) return;
    event.preventDefault();
    // A key that is held down must not accept cases unseen.
    if ((key !== "enter" || mayAccept()) && !event.repeat) enqueue(keys[key]);
  }
});

for (const time of document.querySelectorAll("time")) time.textContent = new Date(time.dateTime).toLocaleString();
(text.querySelector("mark.histology") ?? text.querySelector("mark"))?.scrollIntoView({ block: "center" });
focusReport();
activate(0);
nameUndo();
enqueue(restore);

if (opened.kind === "synopsis") {
  attempt(async () => {
    for (const [part, drawn] of Object.entries(await post(opened.number, "aids", {}))) document.getElementById(part).innerHTML = drawn;
  });
}
