import { useMemo } from "preact/hooks";
import { useResource } from "../api/hooks";
import type { Attempt, Job } from "../api/types";
import { sum } from "../collections";
import { Chart, type Plot, SIZE_STEPS, TIME_STEPS } from "../components/chart";
import { Empty, Expired, Loaded } from "../components/feedback";
import { Card, Meter } from "../components/layout";
import { StateIcon } from "../components/status";
import { type Column, Table } from "../components/table";
import { counted, duration, size } from "../format";

interface Sample {
  seconds: number;
  cpu_seconds: number;
  memory_bytes: number;
  disk_free_bytes: number;
}

type Step = NonNullable<Attempt["steps"]>[number];

const REFRESH_MS = 2500;

function StepName({ step: { name, state, exit_code: code } }: { step: Step }) {
  if (!state && code === null) return <>{name}</>;
  return (
    <div class="titled">
      <StateIcon state={state ?? (code === 0 ? "passed" : "failed")} />
      <span>{name || "run"}</span>
    </div>
  );
}

function Steps({ attempt }: { attempt: Attempt }) {
  const { steps = [], setup_seconds: setup } = attempt;
  if (steps.length === 0) return null;
  const rows = setup ? [{ name: "Session setup", seconds: setup, exit_code: 0 }, ...steps] : steps;
  const total = sum(rows.map((step) => step.seconds));
  const columns: Column<Step>[] = [
    { name: "Step", kind: "main", cell: (step) => <StepName step={step} /> },
    { name: "Exit code", kind: "number minor", cell: (step) => step.exit_code ?? "–" },
    {
      name: "Time",
      kind: "wide",
      cell: (step) => <Meter share={step.seconds / total}>{duration(step.seconds)}</Meter>,
    },
  ];
  return (
    <Card title="Steps">
      <Table label="Steps" columns={columns} rows={rows} />
    </Card>
  );
}

function Usage({ samples, cpus, memory }: { samples: Sample[]; cpus: number | null; memory: number | null }) {
  const plots = useMemo(() => {
    const time = { xs: samples.map((one) => one.seconds), x: { label: "At", format: duration, steps: TIME_STEPS } };
    const cores = samples.map((one, index) => {
      const before = samples[index - 1] ?? { seconds: 0, cpu_seconds: 0 };
      const interval = one.seconds - before.seconds;
      return interval > 0 ? Math.max(0, one.cpu_seconds - before.cpu_seconds) / interval : null;
    });
    const cpu: Plot = {
      ...time,
      label: "Cores in use over time",
      y: { format: (value) => String(Number(value.toFixed(2))) },
      series: [{ label: "Cores", values: cores, colour: "accent", draw: "area" }],
      limit: cpus ? { value: cpus, label: `runner: ${counted(cpus, "core")}` } : undefined,
    };
    const held: Plot = {
      ...time,
      label: "Memory in use over time",
      y: { format: size, steps: SIZE_STEPS },
      series: [{ label: "Memory", values: samples.map((one) => one.memory_bytes), colour: "accent", draw: "area" }],
      limit: memory ? { value: memory, label: `runner: ${size(memory)}` } : undefined,
    };
    return { cpu, held };
  }, [samples, cpus, memory]);
  return (
    <div class="columns">
      <Card title="CPU" aside={cpus ? <span class="muted">The runner has {counted(cpus, "core")}</span> : null}>
        <Chart plot={plots.cpu} />
      </Card>
      <Card title="Memory" aside={memory ? <span class="muted">The runner has {size(memory)}</span> : null}>
        <Chart plot={plots.held} />
      </Card>
    </div>
  );
}

export function Resources({ job, attempt }: { job: Job; attempt: Attempt }) {
  const path = `/jobs/${job.id}/samples?attempt=${attempt.number}`;
  const usage = useResource<{ samples: Sample[] }>(path, attempt.state === "running" ? REFRESH_MS : 0);
  return (
    <>
      <Steps attempt={attempt} />
      <Loaded from={usage}>
        {({ samples }) =>
          samples.length > 0 ? (
            <Usage samples={samples} cpus={attempt.runner_size.cpus} memory={attempt.runner_size.memory_bytes} />
          ) : attempt.log_expired ? (
            <Expired what="samples of CPU and memory" />
          ) : (
            <Empty title="No samples of CPU and memory">They come from weft's agent, once a job has run a while.</Empty>
          )
        }
      </Loaded>
    </>
  );
}
