// Ticking a case chooses "the ticked cases", and keeps their count in view.
const scope = document.querySelector("select[name=scope]");
const all = document.getElementById("tick-all");
const boxes = [...document.querySelectorAll("input[name=case][type=checkbox]")];
const elsewhere = document.querySelectorAll("input[name=case][type=hidden]").length;

function recount() {
  const here = boxes.filter((box) => box.checked).length;
  if (all) {
    all.checked = here === boxes.length;
    all.indeterminate = here > 0 && !all.checked;
  }
  const picked = scope?.querySelector("option[value=picked]");
  if (picked) picked.textContent = `The ticked cases (${here + elsewhere})`;
  return here + elsewhere;
}

// What was chosen before the first tick comes back when the last is taken away.
let beforeTicks = "picked";

function onTick() {
  const count = recount();
  if (!scope) return;
  if (scope.value !== "picked") beforeTicks = scope.value;
  scope.value = count ? "picked" : beforeTicks;
}

scope?.addEventListener("change", () => (beforeTicks = scope.value));

for (const box of boxes) box.addEventListener("change", onTick);
if (all) {
  all.hidden = false;
  all.addEventListener("change", () => {
    for (const box of boxes) box.checked = all.checked;
    onTick();
  });
}
addEventListener("pageshow", (event) => {
  recount();
  // After Back, Start means another run, and not the same one sent twice.
  const visit = document.querySelector("input[name=visit]");
  if (event.persisted && visit) visit.value += "+";
});

// Enter would press the form's first button, which searches.
document.getElementById("start")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
  event.preventDefault();
  event.currentTarget.querySelector("button.primary")?.click();
});
