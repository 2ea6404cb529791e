import { Component, type ComponentChildren } from "preact";
import { Icon } from "../components/icon";
import { clock, moment } from "../format";
import { type Span, decode } from "./decode";
import type { Row } from "./rows";

interface Props {
  row: Row;
  /** The link to its line; none for the later rows of a long line. */
  href: string | undefined;
  marked: boolean;
  folded: boolean;
  /** undefined: times are not shown. */
  time: string | null | undefined;
  search: string;
  onToggle: (row: Row) => void;
}

function classOf({ style, spelled }: Span): string {
  const names = [
    spelled && "spelled",
    style.colour !== undefined && `fg${style.colour}`,
    style.background !== undefined && `bg${style.background}`,
    style.bold && "bold",
    style.italic && "italic",
    style.underline && "underline",
  ];
  return names.filter(Boolean).join(" ");
}

/** Where the line has the text, which may run across colours. Only ASCII has cases, as in the daemon's search. */
function matchesIn(line: string, search: string): number[] {
  const fold = (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  const [text, wanted] = [fold(line), fold(search)];
  const starts: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + wanted.length)) starts.push(at);
  return starts;
}

/** `starts` count from the beginning of `text`, and may lie outside it. */
function highlighted(text: string, starts: number[], length: number): ComponentChildren {
  const parts: ComponentChildren[] = [];
  let done = 0;
  for (const start of starts.filter((one) => one + length > 0 && one < text.length)) {
    const from = Math.max(start, 0);
    parts.push(text.slice(done, from), <mark key={start}>{text.slice(from, start + length)}</mark>);
    done = start + length;
  }
  return parts.length === 0 ? text : [...parts, text.slice(done)];
}

function Text({ row, search }: Pick<Props, "row" | "search">) {
  // What follows a last `\r` is only cursor codes.
  const stop = row.bytes.indexOf(0x0d);
  const { spans } = decode(stop < 0 ? row.bytes : row.bytes.subarray(0, stop), row.style);
  const starts = search ? matchesIn(spans.map((span) => span.text).join(""), search) : [];
  let before = 0;
  return (
    <span class="log-text">
      {spans.map((span, index) => {
        const names = classOf(span);
        const content = highlighted(
          span.text,
          starts.map((start) => start - before),
          search.length,
        );
        before += span.text.length;
        return names ? (
          <span key={index} class={names}>
            {content}
          </span>
        ) : (
          content
        );
      })}
    </span>
  );
}

/** Drawn again only when something in it changes, since a live log redraws many times a second. */
export class Line extends Component<Props> {
  override shouldComponentUpdate(next: Props): boolean {
    return (Object.keys(next) as (keyof Props)[]).some((key) => next[key] !== this.props[key]);
  }

  render() {
    const { row, href, marked, folded, time, search, onToggle } = this.props;
    return (
      <div class={marked ? "log-row marked" : "log-row"} data-offset={row.offset} aria-current={marked || undefined}>
        {href ? (
          <a class="log-number" href={href} tabIndex={marked ? 0 : -1}>
            {row.line}
          </a>
        ) : (
          <span class="log-number" />
        )}
        {time !== undefined && (
          <time class="log-time" title={time ? `Written about ${moment(time)}` : undefined}>
            {time && clock(time)}
          </time>
        )}
        {row.group ? (
          <button class="log-group" aria-expanded={!folded} onClick={() => onToggle(row)}>
            <Icon name={folded ? "right" : "down"} />
            {row.group}
          </button>
        ) : (
          <Text row={row} search={search} />
        )}
      </div>
    );
  }
}
