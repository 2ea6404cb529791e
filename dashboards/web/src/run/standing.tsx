import type { Change, Standing } from "../api/types";
import { type Column, Table } from "../components/table";
import { counted, shortCommit } from "../format";

const MOST_CHANGES = 4;

const TITLES = { new: "New", flaky: "Flaky", broken: "Already broken" };
const TONES = { new: "bad", flaky: "warn", broken: "skipped" };
const RANKS = { new: 0, flaky: 2, broken: 3 };

/** New failures come first, then those without history. */
export const standingRank = ({ standing }: Standing): number => (standing ? RANKS[standing] : 1);

export function StandingBadge({ of: { standing } }: { of: Standing }) {
  return standing && <span class={`badge ${TONES[standing]}`}>{TITLES[standing]}</span>;
}

const CHANGES: Column<Change>[] = [
  { name: "What", kind: "main", cell: (change) => change.what },
  { name: "From", kind: "minor", cell: (change) => change.kind },
  { name: "Then", cell: (change) => change.before ?? "absent" },
  { name: "Now", cell: (change) => change.after ?? "absent" },
];

function ChangeTag({ change: { what, before, after } }: { change: Change }) {
  const text = before && after ? `${before} → ${after}` : after ? `${after}, new` : "gone";
  return (
    <span class="tag">
      {what} <b>{text}</b>
    </span>
  );
}

/** Why a failure stands as it does, and what has changed since its job last passed. */
export function StandingNote({ of }: { of: Standing }) {
  const { standing, standing_reason: reason, last_passed: passed, changes } = of;
  if (!reason && !passed) return null;
  return (
    <div class="standing-note">
      <p>
        {reason && `${reason.charAt(0).toUpperCase()}${reason.slice(1)}. `}
        {passed && (
          <a href={`#/runs/${passed.run}`}>
            {standing === "new"
              ? "Open its last pass"
              : `Last pass: #${passed.run} ${shortCommit(passed.commit ?? "")}`}
          </a>
        )}
      </p>
      {changes.length > 0 && (
        <p class="standing-changes">
          Changed since:
          {changes.slice(0, MOST_CHANGES).map((change) => (
            <ChangeTag key={change.kind + change.what} change={change} />
          ))}
        </p>
      )}
      {changes.length > MOST_CHANGES && (
        <details>
          <summary>All {counted(changes.length, "change")}</summary>
          <Table label="Changes since the last pass" columns={CHANGES} rows={changes} />
        </details>
      )}
    </div>
  );
}
