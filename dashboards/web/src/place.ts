// Keeps the reader's place on a page in its entry of the browser's history, for Back and for a reload.

const SETTLE_MS = 100;
const GESTURES = ["wheel", "touchstart", "keydown", "pointerdown"];

let returning: AbortController | undefined;

function savePlace(): void {
  if (!returning || returning.signal.aborted) history.replaceState({ top: scrollY }, "");
}

export function rememberPlaces(): () => void {
  const control = new AbortController();
  let timer: number | undefined;
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(savePlace, SETTLE_MS);
  };
  history.scrollRestoration = "manual";
  addEventListener("scroll", soon, { signal: control.signal });
  addEventListener("hashchange", soon, { signal: control.signal });
  addEventListener("click", savePlace, { signal: control.signal, capture: true });
  addEventListener("beforeunload", savePlace, { signal: control.signal });
  return () => control.abort();
}

/** A page grows as its data comes, so this keeps going back until the place is there, or the reader moves. */
export function returnToPlace(): void {
  const top = (history.state as { top?: number } | null)?.top ?? 0;
  returning?.abort();
  scrollTo(0, top);
  if (top === 0) return;
  const control = (returning = new AbortController());
  const observer = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) control.abort();
  });
  observer.observe(document.body);
  control.signal.addEventListener("abort", () => observer.disconnect());
  for (const gesture of GESTURES) addEventListener(gesture, () => control.abort(), { signal: control.signal });
}
