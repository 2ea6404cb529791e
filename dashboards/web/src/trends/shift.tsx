import { Icon } from "../components/icon";
import { change, shortCommit } from "../format";
import type { Shift } from "./types";

export const isSlowdown = (shift: Shift): boolean => shift.after_seconds > shift.before_seconds;

/** A run by its commit, where it has one. */
export const revision = ({ commit, run }: { commit: string | null; run: number }): string =>
  commit ? shortCommit(commit) : `#${run}`;

export function ShiftBadge({ shift, named }: { shift: Shift; named?: boolean }) {
  const direction = isSlowdown(shift) ? "slower" : "faster";
  return (
    <a class={`badge ${isSlowdown(shift) ? "bad" : "good"}`} href={`#/runs/${shift.run}`}>
      <Icon name={direction} label={direction} />
      {change(shift.before_seconds, shift.after_seconds)} since {revision(shift)}
      {named && shift.branch && ` on ${shift.branch}`}
    </a>
  );
}
