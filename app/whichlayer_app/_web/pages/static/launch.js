// Only the progress is replaced, so that the Stop button keeps its focus.
const PAUSE_MS = 1000;

async function refresh() {
  const lost = document.getElementById("lost");
  try {
    const reply = await fetch(location.pathname, { cache: "no-store" });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const progress = fresh.getElementById("progress");
    if (!progress || progress.hasAttribute("data-ended")) return location.reload();
    const shown = document.getElementById("progress");
    if (shown.innerHTML !== progress.innerHTML) shown.replaceChildren(...progress.childNodes);
    document.title = fresh.title;
    lost.hidden = true;
  } catch {
    lost.hidden = false;
  }
  setTimeout(refresh, PAUSE_MS);
}

setTimeout(refresh, PAUSE_MS);
