import type { Compiles, Outcome } from "../api/types";
import { largest, sum } from "../collections";
import { Card, Fact, Meter } from "../components/layout";
import { type Column, Table } from "../components/table";
import { count, counted, duration } from "../format";

export interface MissReason {
  reason: string;
  detail: string;
  compiles: number;
  seconds: number;
  slowest: string;
}

const REASONS: Record<string, string> = {
  new: "Not compiled before",
  source: "The source changed",
  header: "A header changed",
  flag: "A flag changed",
  compiler: "The compiler changed",
  evicted: "No longer in the store",
  uncacheable: "Cannot be stored",
};

function compilesText({ compiled, fetched, uncacheable, seconds_saved }: Compiles): string {
  const saved = fetched > 0 ? `, which saved ${duration(seconds_saved)} of compiling` : "";
  return `Fetched ${fetched} of ${compiled + fetched + uncacheable}${saved}`;
}

/** Nothing where no compile went through the store. `misses` links to why some were not there. */
export function TimeSaved({ outcomes, misses }: { outcomes: Outcome[]; misses?: string }) {
  const total = (member: keyof Compiles) => sum(outcomes.map((one) => one.compiles?.[member] ?? 0));
  const all = total("compiled") + total("fetched") + total("uncacheable");
  if (all === 0) return null;
  const note = `${count(total("fetched"))} of ${counted(all, "compile")} fetched`;
  return (
    <Fact name="Compile time saved" note={misses && total("fetched") < all ? <a href={misses}>{note}</a> : note}>
      {duration(total("seconds_saved"))}
    </Fact>
  );
}

export function CompileStore({ compiles, reasons }: { compiles: Compiles | null; reasons: MissReason[] }) {
  if (compiles === null && reasons.length === 0) return null;
  const most = largest(reasons.map((one) => one.seconds));
  const columns: Column<MissReason>[] = [
    {
      name: "Reason",
      kind: "main",
      cell: ({ reason, detail }) => (
        <>
          {REASONS[reason] ?? reason} {detail && <code>{detail}</code>}
        </>
      ),
    },
    { name: "Slowest", kind: "minor", cell: (one) => <code>{one.slowest}</code> },
    { name: "Compiles", kind: "number", cell: (one) => one.compiles },
    { name: "Time", kind: "wide", cell: (one) => <Meter share={one.seconds / most}>{duration(one.seconds)}</Meter> },
  ];
  return (
    <Card title="Compile store" aside={compiles && <span class="muted">{compilesText(compiles)}</span>}>
      {reasons.length > 0 && <Table label="Why compiles missed" columns={columns} rows={reasons} />}
    </Card>
  );
}
