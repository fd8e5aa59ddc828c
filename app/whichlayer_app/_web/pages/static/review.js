// Every key stands for a link, a button or a field, so the page works without this file.
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.repeat || event.isComposing) return;
  const from = event.target;
  const held = event.ctrlKey || event.metaKey;
  if (from.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (event.key === "Escape") from.blur();
    if (event.key === "Enter" && held) {
      event.preventDefault();
      from.form.requestSubmit();
    }
    return;
  }
  if (held || (event.key === "Enter" && from.matches("a, button, summary, input"))) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const targets = [...document.querySelectorAll("[data-key]")].filter(
    (each) => each.dataset.key.split(" ").includes(key) && !each.closest("details:not([open]) > :not(summary)"),
  );
  // While a correction is open, Enter saves it and does not leave the page.
  const target = targets.find((each) => each.closest("details[open]")) ?? targets[0];
  if (!target) return;
  event.preventDefault();
  const selected = getSelection().toString().trim().replace(/\s+/g, " ");
  if (selected && "takesSelection" in target.dataset) {
    write(target, `${target.value}\n${selected}`.trim());
    getSelection().removeAllRanges();
    return;
  }
  target.focus();
  if (!target.matches("textarea")) target.click();
});

function write(field, text) {
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

const shortcuts = {
  "tick-suggested": () => {
    for (const box of document.querySelectorAll("[data-suggested]:not(:checked)")) box.click();
  },
  "copy-reply": (button) => write(document.querySelector("[name=expected_answer]"), button.value),
};
for (const button of document.querySelectorAll("[data-shortcut]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    shortcuts[button.dataset.shortcut](button);
    // Enter must go on meaning Save.
    button.blur();
  });
}

let unsaved = document.querySelector("[data-unsaved]") !== null;
document.addEventListener("input", ({ target }) => {
  unsaved ||= target.closest("[data-guarded]") !== null;
  const action = target.closest(".action");
  const tick = action?.querySelector("[type=checkbox]");
  if (tick && target !== tick) tick.checked = true;
  if (action && (tick?.checked ?? target.value)) target.form.elements.no_actions.checked = false;
  if (target.name === "no_actions" && target.checked) {
    for (const box of target.form.querySelectorAll(".action [type=checkbox]")) box.checked = false;
  }
});
document.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
