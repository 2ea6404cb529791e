import { useResource } from "../api/hooks";
import { largest } from "../collections";
import { Choice, Copyable } from "../components/controls";
import { Empty, Loaded, Notice, Warnings } from "../components/feedback";
import { Icon } from "../components/icon";
import { Card, Fact, Facts, Meter } from "../components/layout";
import { type Column, Table } from "../components/table";
import { change, counted, duration, size } from "../format";
import { type Route, link, setQuery, wholeNumber, withQuery } from "../router";

interface Architecture {
  arch: string;
  entry: string;
  cubin: boolean;
  ptx: boolean;
  kept: boolean;
  cpu_seconds: number | null;
  bytes: number | null;
  gpus: string | null;
}

type Support = "native" | "jit" | "none";
type Prediction = { now: number | null; predicted: number | null } | null;

interface Gpu {
  capability: string;
  names: string;
  now: Support;
  predicted: Support;
  older_ptx: boolean;
  traps: boolean;
}

interface Advice {
  seen: { files: number; expected_files: number | null; complete: boolean };
  projected: { cpu_seconds: Prediction; seconds: Prediction } | null;
  sized_files: string[];
  cpu_seconds: Prediction;
  seconds: Prediction;
  bytes: Prediction;
  architectures: Architecture[];
  gpus: Gpu[];
  list: { cmake: string; torch: string; gencode: string };
  warnings: string[];
}

interface Profile {
  job: number;
  run: number;
  name: string;
}

const SUPPORT = {
  native: { tone: "good", icon: "passed", text: "runs" },
  jit: { tone: "warn", icon: "warning", text: "by PTX JIT" },
  older: { tone: "warn", icon: "warning", text: "unproven: older PTX" },
  traps: { tone: "bad", icon: "failed", text: "may trap" },
  none: { tone: "bad", icon: "failed", text: "lost" },
} as const;

function SupportBadge({ gpu }: { gpu: Gpu }) {
  const { tone, icon, text } = SUPPORT[gpu.traps ? "traps" : gpu.older_ptx ? "older" : gpu.predicted];
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon} />
      {text}
    </span>
  );
}

const GPUS: Column<Gpu>[] = [
  { name: "Capability", cell: (gpu) => gpu.capability },
  { name: "GPUs", kind: "main", cell: (gpu) => gpu.names },
  { name: "With this list", cell: (gpu) => <SupportBadge gpu={gpu} /> },
];

function Predicted({ name, of, format }: { name: string; of: Prediction; format: typeof size }) {
  if (of?.now == null) return null;
  const same = of.predicted === of.now;
  return (
    <Fact name={name} note={same ? "as built" : `${change(of.now, of.predicted)} from ${format(of.now)}`}>
      {format(of.predicted)}
    </Fact>
  );
}

function Checklist({ architectures, keep }: { architectures: Architecture[]; keep: string | undefined }) {
  const entries = architectures.map((one) => one.entry);
  const asked = keep ? keep.split(";") : entries;
  // The boxes' own spelling shows at once. Any other, such as 80,120, is the daemon's to read.
  const kept = asked.every((entry) => entries.includes(entry))
    ? asked
    : architectures.filter((one) => one.kept).map((one) => one.entry);
  const toggle = (entry: string) => {
    const next = entries.filter((one) => kept.includes(one) !== (one === entry));
    setQuery({ keep: next.length === entries.length ? null : next.join(";") });
  };
  const cost = (name: string, of: (one: Architecture) => number | null, format: typeof size): Column<Architecture> => ({
    name,
    cell: (one) => (
      <Meter share={(of(one) ?? 0) / largest(architectures.map(of))} tone={kept.includes(one.entry) ? "" : "neutral"}>
        {format(of(one))}
      </Meter>
    ),
  });
  const choice: Column<Architecture> = {
    name: "Keep",
    kind: "main",
    cell: ({ arch, entry, cubin, ptx, gpus }) => (
      <label class="titled">
        <input
          type="checkbox"
          checked={kept.includes(entry)}
          disabled={kept.length === 1 && kept[0] === entry}
          onChange={() => toggle(entry)}
        />
        <b>{cubin ? `sm_${arch}${ptx ? " + PTX" : ""}` : `compute_${arch}`}</b>
        <small>{gpus}</small>
      </label>
    ),
  };
  const columns = [
    choice,
    cost("CPU time", (one) => one.cpu_seconds, duration),
    cost("Size", (one) => one.bytes, size),
  ];
  return <Table label="Architectures" columns={columns} rows={architectures} />;
}

function Trim({ job, keep }: { job: number; keep: string | undefined }) {
  const resource = useResource<Advice>(withQuery("/advise/arch", { job, keep }));
  const view = (advice: Advice) => {
    const gpus = advice.gpus.filter((gpu) => gpu.now !== "none" || gpu.predicted !== "none");
    const { files, expected_files: expected } = advice.seen;
    const [file, ...otherFiles] = advice.sized_files;
    const sized = `Size of ${file ?? ""}${otherFiles.length > 0 ? ` and ${counted(otherFiles.length, "other")}` : ""}`;
    const part = advice.projected ? " so far" : "";
    const lost = gpus.filter((gpu) => gpu.predicted === "none" || gpu.traps);
    return (
      <>
        {!advice.seen.complete && (
          <Notice tone="info">
            The build was cut off after {files}
            {expected ? ` of ${expected}` : ""} CUDA sources.
          </Notice>
        )}
        <Warnings texts={advice.warnings} />
        <Facts>
          <Predicted name="CPU time, whole build" of={advice.projected?.cpu_seconds ?? null} format={duration} />
          <Predicted name="Wall time, whole build" of={advice.projected?.seconds ?? null} format={duration} />
          <Predicted name={`CPU time${part}`} of={advice.cpu_seconds} format={duration} />
          <Predicted name={`Wall time${part}`} of={advice.seconds} format={duration} />
          <Predicted name={sized} of={advice.bytes} format={size} />
          <Fact name="GPU generations lost" note={lost.map((gpu) => gpu.names).join(", ") || "none"}>
            {lost.length}
          </Fact>
        </Facts>
        <div class="columns">
          <div>
            <Card title="Architectures" aside={<span class="muted">What dropping each alone saves</span>}>
              <Checklist architectures={advice.architectures} keep={keep} />
            </Card>
            <Card title="The list">
              <Copyable label="CMAKE_CUDA_ARCHITECTURES" text={advice.list.cmake} />
              <Copyable label="TORCH_CUDA_ARCH_LIST" text={advice.list.torch} />
              <Copyable label="nvcc flags" text={advice.list.gencode} />
            </Card>
          </div>
          <Card title="GPUs">
            <Table label="GPUs" columns={GPUS} rows={gpus} />
          </Card>
        </div>
      </>
    );
  };
  return (
    <>
      <Loaded from={resource}>{view}</Loaded>
      {resource.error && keep && <a href={link("/decisions/architectures", { job })}>Start from the built list</a>}
    </>
  );
}

export function Architectures({ query }: Pick<Route, "query">) {
  const view = ({ profiles }: { profiles: Profile[] }) => {
    const job = wholeNumber(query.job) ?? profiles[0]?.job;
    if (job === undefined) {
      return (
        <Empty title="No build has been profiled">
          Run one with <code>WEFT_PROFILE=arch</code> in its <code>env</code> and <code>weft launch</code> before nvcc.
        </Empty>
      );
    }
    const options = new Map(profiles.map((one) => [String(one.job), `${one.name}, run #${one.run}`]));
    if (!options.has(String(job))) options.set(String(job), `job ${job}`);
    return (
      <>
        <div class="filters">
          <Choice
            label="Profiled build"
            name="job"
            value={String(job)}
            options={[...options]}
            resets={{ keep: null }}
          />
        </div>
        <Trim key={job} job={job} keep={query.keep} />
      </>
    );
  };
  return <Loaded from={useResource<{ profiles: Profile[] }>("/profiles")}>{view}</Loaded>;
}
