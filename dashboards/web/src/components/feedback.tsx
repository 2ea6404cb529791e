import type { ComponentChildren } from "preact";
import type { Resource } from "../api/hooks";
import { Icon } from "./icon";

/** A sentence of the daemon's, which puts names and commands in backticks. */
export function Prose({ text }: { text: string | null }) {
  return (
    <>{text?.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
  );
}

export function Loading() {
  return (
    <p class="loading" role="status">
      <Icon name="running" /> Loading…
    </p>
  );
}

export function Notice({ tone, children }: { tone: "bad" | "warn" | "info"; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={tone === "info" ? "info" : "warning"} />
      <div>{typeof children === "string" ? <Prose text={children} /> : children}</div>
    </div>
  );
}

const MOST_WARNINGS = 5;

export function Warnings({ texts }: { texts: string[] | undefined }) {
  if (!texts?.length) return null;
  const lines = texts.map((text) => (
    <p key={text}>
      <Prose text={text} />
    </p>
  ));
  return (
    <Notice tone="warn">
      {lines.slice(0, MOST_WARNINGS)}
      {lines.length > MOST_WARNINGS && (
        <details>
          <summary>{lines.length - MOST_WARNINGS} more</summary>
          {lines.slice(MOST_WARNINGS)}
        </details>
      )}
    </Notice>
  );
}

/** Says what is missing; the children say how to get it. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{typeof children === "string" ? <Prose text={children} /> : children}</p>}
    </div>
  );
}

export function Expired({ what }: { what: string }) {
  return (
    <Empty title={`Its ${what} were removed`}>They passed the age or size that `retention` in weftd.yml allows.</Empty>
  );
}

/** The loading and error states of every view. Old data stays in sight while the daemon is away. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = from;
  return (
    <>
      {error && <Notice tone="bad">{error.message + (error.passing ? " Trying again…" : "")}</Notice>}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
