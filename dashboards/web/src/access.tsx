import { createContext } from "preact";
import { useCallback, useContext, useEffect, useState } from "preact/hooks";
import {
  TOKEN_CHANGED,
  asApiError,
  get,
  getHealth,
  post,
  request,
  setToken,
  signOut,
  token,
  tokenRefusal,
} from "./api/client";
import { type Resource, type Source, useSource } from "./api/hooks";
import { Loading, Notice } from "./components/feedback";
import { useTitle } from "./router";

export interface Access {
  /** null: nobody is signed in. */
  user: { name: string; scope: string } | null;
  publicRead: boolean;
}

export const NO_ACCESS: Access = { user: null, publicRead: false };
export const AccessContext = createContext(NO_ACCESS);

/** Whether to offer the buttons that change runs. The daemon decides for itself. */
export function useMayAct(): boolean {
  const scope = useContext(AccessContext).user?.scope;
  return scope === "submit" || scope === "admin";
}

export function useAccess(): Resource<Access> {
  const [bearer, setBearer] = useState(token);
  useEffect(() => {
    const update = () => setBearer(token());
    const events = [TOKEN_CHANGED, "storage"];
    for (const event of events) addEventListener(event, update);
    update();
    return () => events.forEach((event) => removeEventListener(event, update));
  }, []);
  return useSource(
    useCallback<Source<Access>>(
      async (show, signal) => {
        const [health, user] = await Promise.all([
          getHealth(signal),
          bearer === null ? null : get<Access["user"]>("/whoami", signal),
        ]);
        show({ user, publicRead: health.public_read });
      },
      [bearer],
    ),
  );
}

/** Says why a token that worked is gone. */
export function SignedOutNotice() {
  const why = tokenRefusal();
  return why === undefined ? null : <Notice tone="warn">{`You were signed out: ${why}`}</Notice>;
}

export function SignOut({ title }: { title: string }) {
  const [failed, setFailed] = useState(false);
  return (
    <button class="quiet" onClick={() => void signOut().catch(() => setFailed(true))} title={title}>
      {failed ? "Sign out failed: try again" : "Sign out"}
    </button>
  );
}

/** Trades the one-time code of `weft open` for a token, and takes the code out of the browser's history. */
export function Redeem({ code, to }: { code: string; to: string | undefined }) {
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    post<{ token: string }>("/logins/redeem", { code }, null).then(
      (reply) => {
        setToken(reply.token);
        location.replace(`#${to ?? "/runs"}`);
      },
      (error: unknown) => setProblem(asApiError(error).message),
    );
  }, [code, to]);
  return problem === undefined ? <Loading /> : <SignIn problem={problem} />;
}

export function SignIn(props: { problem?: string }) {
  const [problem, setProblem] = useState(props.problem);
  const [typed, setTyped] = useState("");
  useTitle("Sign in");
  const submit = (event: Event) => {
    event.preventDefault();
    const bearer = typed.trim();
    request("/whoami", {}, bearer).then(
      () => {
        setToken(bearer);
        if (location.hash.startsWith("#/login")) location.replace("#/runs");
      },
      (error: unknown) => setProblem(asApiError(error).message),
    );
  };
  return (
    <section class="card sign-in">
      <h1>Sign in</h1>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <p>This command opens the dashboard with a one-time link:</p>
      <pre>weft open</pre>
      <form onSubmit={submit}>
        <label class="field">
          Or paste a token
          <input
            type="password"
            autocomplete="off"
            required
            pattern="\s*[!-~]+\s*"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <button class="primary">Sign in</button>
      </form>
    </section>
  );
}
