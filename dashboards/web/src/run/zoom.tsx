import { useState } from "preact/hooks";
import { width } from "../components/layout";
import { duration } from "../format";
import { type Route, setQuery } from "../router";
import type { Stretch, TimeAxis } from "./time_axis";

const LEAST_DRAG = 0.01;
const SHORTEST_VIEW_SECONDS = 0.01;

export function viewIn({ from, to }: Route["query"]): Partial<Stretch> {
  return { from: Number(from) || undefined, to: Number(to) || undefined };
}

/** Shows what lies between two shares of the present width. */
function look(axis: TimeAxis, left: number, right: number): void {
  // Against either end of the run, the view keeps its width.
  const shift = Math.max(0, axis.share(0) - left) - Math.max(0, right - axis.share(axis.length));
  const [from, to] = [axis.seconds(left + shift), axis.seconds(right + shift)];
  if (to - from < SHORTEST_VIEW_SECONDS) return;
  setQuery({ from: from || null, to: to < axis.length - 0.001 ? to : null });
}

export function ZoomButtons({ axis }: { axis: TimeAxis }) {
  const move = (name: string, sign: string, left: number, right: number, possible: boolean) => (
    <button aria-label={name} title={name} disabled={!possible} onClick={() => look(axis, left, right)}>
      {sign}
    </button>
  );
  return (
    <div class="actions zoom" role="group" aria-label="Zoom">
      {move("Zoom in", "+", 0.25, 0.75, true)}
      {move("Zoom out", "−", -0.5, 1.5, axis.zoomed)}
      {move("Earlier", "←", -0.5, 0.5, axis.view.from > 0)}
      {move("Later", "→", 0.5, 1.5, axis.view.to < axis.length)}
      {axis.zoomed && <button onClick={() => setQuery({ from: null, to: null })}>Whole run</button>}
    </div>
  );
}

/** Two units cannot tell close ticks apart far into a run, so a tick that would repeat the last shows its distance. */
function tickLabels(ticks: number[]): string[] {
  let named = 0;
  return ticks.map((tick, index) => {
    if (tick > 60 && !Number.isInteger(tick)) return `+${duration(tick % 1)}`;
    if (index > 0 && duration(tick) === duration(named)) return `+${duration(tick - named)}`;
    named = tick;
    return duration(tick);
  });
}

/** A drag along it zooms to that stretch. */
export function Ruler({ axis }: { axis: TimeAxis }) {
  const [drag, setDrag] = useState<Stretch>();
  const shareAt = ({ currentTarget, clientX }: PointerEvent) => {
    const box = (currentTarget as Element).getBoundingClientRect();
    return Math.min(Math.max((clientX - box.left) / box.width, 0), 1);
  };
  const begin = (event: PointerEvent) => {
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    setDrag({ from: shareAt(event), to: shareAt(event) });
  };
  const end = (event: PointerEvent) => {
    const to = shareAt(event);
    if (drag && Math.abs(to - drag.from) > LEAST_DRAG) look(axis, Math.min(drag.from, to), Math.max(drag.from, to));
    setDrag(undefined);
  };
  const ticks = axis.ticks();
  const labels = tickLabels(ticks);
  return (
    <div class="lane ruler" aria-hidden>
      <span class="minor">Drag along the ruler to zoom</span>
      <div
        class="track"
        onPointerDown={begin}
        onPointerMove={(event) => drag && setDrag({ ...drag, to: shareAt(event) })}
        onPointerUp={end}
        onPointerCancel={() => setDrag(undefined)}
      >
        {ticks.map((tick, index) => (
          <span key={tick} style={{ left: width(axis.share(tick)) }}>
            {labels[index]}
          </span>
        ))}
        {drag && (
          <i style={{ left: width(Math.min(drag.from, drag.to)), width: width(Math.abs(drag.to - drag.from)) }} />
        )}
      </div>
    </div>
  );
}
