import { attempt, memory, request, sendForms, showLastDecision, undoLastDecision } from "./shared.js";

memory.set("passed", []);
showLastDecision();
document.getElementById("undo").onclick = () => attempt(undoLastDecision);

sendForms();

const filter = document.getElementById("filter");
filter.onchange = (event) => event.target.matches("select") && filter.submit();

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.repeat) return;
  if (event.target === document.body) document.getElementById("start")?.click();
  else if (event.ctrlKey || event.metaKey) event.target.form?.requestSubmit();
});

document.addEventListener("click", (event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) event.target.closest("tbody tr")?.querySelector("a").click();
});

// While files load, the list grows. The forms are left alone, as someone may be typing.
attempt(async () => {
  while (document.querySelector("[data-loading]")) {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    const fresh = new DOMParser().parseFromString(await (await request(location.href)).text(), "text/html");
    for (const part of ["#jobs", "#tabs", "#rows", ".progress"]) {
      const [shown, drawn] = [document.querySelector(part), fresh.querySelector(part)];
      if (!shown.isEqualNode(drawn)) shown.replaceWith(drawn);
    }
  }
});
