// Only the progress is replaced, so that the Stop button keeps its focus.
const PAUSE_MS = 1000;

async function refresh() {
  const lost = document.getElementById("lost");
  try {
    const shown = document.getElementById("progress");
    const reply = await fetch(shown.dataset.source ?? location.pathname, { cache: "no-store" });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const progress = fresh.getElementById("progress");
    if (reply.redirected || !progress || progress.hasAttribute("data-ended")) return location.reload();
    if (shown.innerHTML !== progress.innerHTML) shown.replaceChildren(...progress.childNodes);
    if (fresh.title) document.title = fresh.title;
    lost.hidden = true;
  } catch {
    lost.hidden = false;
  }
  setTimeout(refresh, PAUSE_MS);
}

setTimeout(refresh, PAUSE_MS);
