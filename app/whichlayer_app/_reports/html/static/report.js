// Filters the cases of a report file. The filters live in the fragment, as in #cases?bucket=wrong.
const section = document.getElementById("cases");
const form = section.querySelector("form");
const marks = JSON.parse(document.getElementById("marks").dataset.marks);
const rows = [...section.querySelectorAll("tr[data-marks]")];
const folded = (text) => text.normalize("NFKC").toLowerCase();

function show(filters) {
  form.elements.text.value = filters.get("text") ?? "";
  const words = folded(form.elements.text.value).split(/\s+/);
  const wanted = [];
  for (const select of form.querySelectorAll("select")) {
    const value = filters.get(select.name) ?? "";
    if (![...select.options].some((option) => option.value === value)) select.add(new Option(value, value));
    select.value = value;
    if (value) {
      select.parentElement.hidden = false;
      const mark = String(marks.indexOf(`${select.name}=${value}`));
      wanted.push(select.name === "behind" ? `behind=${value}` : mark);
    }
  }
  for (const row of rows) {
    const behind = (row.dataset.behind ?? "").split(" ").map((name) => `behind=${decodeURIComponent(name)}`);
    const own = [...row.dataset.marks.split(" "), ...behind];
    const text = folded(row.dataset.text);
    row.hidden = !(wanted.every((mark) => own.includes(mark)) && words.every((word) => text.includes(word)));
  }
  const count = rows.filter((row) => !row.hidden).length;
  document.getElementById("matching").textContent = count.toLocaleString("en");
  document.getElementById("no-match").hidden = count > 0;
  document.getElementById("clear").hidden = !wanted.length && !form.elements.text.value;
}

function follow() {
  if (!location.hash.startsWith("#cases")) return;
  show(new URLSearchParams(location.hash.slice("#cases".length)));
  section.scrollIntoView();
}

function submit(event) {
  event.preventDefault();
  location.hash = `cases?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
}

form.addEventListener("submit", submit);
addEventListener("hashchange", follow);
follow();
