import { store, stored } from "../storage";

/** `status` is 0 where the daemon could not be reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }

  /** Whether asking again may help. */
  get passing(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const asApiError = (error: unknown): ApiError =>
  error instanceof ApiError ? error : new ApiError(0, "The daemon cannot be reached.");

export const TOKEN_CHANGED = "weft-token-changed";
export const token = (): string | null => stored("token");

let refusal: string | undefined;

/** Why the daemon last refused the stored token. */
export const tokenRefusal = (): string | undefined => refusal;

export function setToken(value: string | null, why?: string): void {
  refusal = why;
  store("token", value);
  dispatchEvent(new Event(TOKEN_CHANGED));
}

let clockSkew = 0;

/** The daemon's time, so that a browser with a wrong clock still shows how long a job has run. */
export const daemonNow = (): number => Date.now() + clockSkew;

function noteClock(response: Response): void {
  const skew = Date.parse(response.headers.get("Date") ?? "") - Date.now();
  // The header has whole seconds, so a small difference says nothing.
  clockSkew = Math.abs(skew) > 5000 ? skew : 0;
}

const SHORT_ESCAPES: Partial<Record<string, string>> = { "\\b": "08", "\\f": "0c", "\\r": "0d" };

/** Parses a reply. In every string of it, characters that would hide or reorder text are spelled out. */
function parseVisibly(json: string): unknown {
  const visible = json.replace(/\\u00[01][\da-f]|\\.|[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (found) => {
    if (found.length === 2) return found in SHORT_ESCAPES ? `\\\\x${SHORT_ESCAPES[found] ?? ""}` : found;
    const code = found.length === 1 ? found.charCodeAt(0).toString(16) : found.slice(4);
    return `\\\\${code.length > 2 ? "u" : "x"}${code}`;
  });
  return JSON.parse(visible);
}

async function failure(response: Response): Promise<ApiError> {
  const isProblem = response.headers.get("Content-Type")?.includes("json");
  const problem = isProblem ? (parseVisibly(await response.text()) as { detail?: string }) : {};
  return new ApiError(response.status, problem.detail ?? `The daemon answered with status ${response.status}.`);
}

// Relative, so that the dashboard also works under a proxy's prefix.
const apiUrl = (path: string) => `api/v1${path}`;

/** Throws ApiError for any status but a success. A stored token that the daemon refuses is forgotten. */
export async function request(path: string, init: RequestInit = {}, bearer = token()): Promise<Response> {
  const headers = new Headers(init.headers);
  if (bearer !== null) headers.set("Authorization", `Bearer ${bearer}`);
  // With the cache on, a browser holds a request back while another for the same URL is waiting.
  const response = await fetch(apiUrl(path), { ...init, headers, cache: "no-store" });
  noteClock(response);
  if (response.ok) return response;
  const error = await failure(response);
  if (response.status === 401 && bearer !== null && bearer === token()) setToken(null, error.message);
  throw error;
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return parseVisibly(await (await request(path, { signal })).text()) as T;
}

export interface Health {
  public_read: boolean;
  problems: string[];
  warnings: string[];
}

/** A daemon with problems answers 503, and says what they are. */
export async function getHealth(signal: AbortSignal): Promise<Health> {
  const response = await fetch(apiUrl("/health"), { signal, cache: "no-store" });
  if (!response.headers.get("Content-Type")?.includes("json") || ![200, 503].includes(response.status)) {
    throw await failure(response);
  }
  return parseVisibly(await response.text()) as Health;
}

/** The daemon revokes a token that came from `weft open`. A pasted one is only forgotten here. */
export async function signOut(): Promise<void> {
  await request("/logout", { method: "POST" });
  setToken(null);
}

export async function post<T>(path: string, body: object = {}, bearer = token()): Promise<T> {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return parseVisibly(await (await request(path, init, bearer)).text()) as T;
}

/** Saves the exact bytes. A link could not carry the token, so they pass through a blob, which browsers keep on disk. */
export async function download(path: string, name: string): Promise<void> {
  const bytes = await (await request(path)).blob();
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(bytes.slice(0, bytes.size, "application/octet-stream"));
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}
