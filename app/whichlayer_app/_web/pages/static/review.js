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
  const target = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key.split(" ").includes(key) && !each.closest("details:not([open]) > form"),
  );
  if (!target) return;
  event.preventDefault();
  target.focus();
  if (!target.matches("textarea")) target.click();
});
