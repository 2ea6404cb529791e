import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { type Access, AccessContext, NO_ACCESS, Redeem, SignIn, SignOut, SignedOutNotice, useAccess } from "./access";
import { token } from "./api/client";
import { Empty, Loaded, Notice } from "./components/feedback";
import { Icon } from "./components/icon";
import { DecisionsPage } from "./decisions/page";
import { HealthNotices } from "./health";
import { JobPage } from "./job/page";
import { rememberPlaces, returnToPlace } from "./place";
import { PoolsPage } from "./pools/page";
import { type Route, useRoute, useTitle, wholeNumber } from "./router";
import { RunPage } from "./run/page";
import { RunsPage } from "./runs/page";
import { toggleTheme, useTheme } from "./theme";
import { TrendsPage } from "./trends/list";
import { SeriesPage } from "./trends/series";

const SECTIONS = { runs: "Runs", trends: "Trends", decisions: "Decisions", pools: "Pools" };

function NotFound() {
  useTitle("No such page");
  return (
    <>
      <h1>No such page</h1>
      <Empty title="The link may be cut short">
        <a href="#/runs">Go to the runs</a>
      </Empty>
    </>
  );
}

function View({ route: { path, query } }: { route: Route }) {
  const [section = "runs", subject, tab] = path;
  const id = wholeNumber(subject);
  if (section === "decisions") return <DecisionsPage tab={subject} query={query} />;
  if (subject === undefined) {
    if (section === "runs") return <RunsPage query={query} />;
    if (section === "trends") return <TrendsPage query={query} />;
    if (section === "pools") return <PoolsPage query={query} />;
  } else if (id !== null) {
    if (section === "runs") return <RunPage id={id} tab={tab} query={query} />;
    if (section === "jobs") return <JobPage id={id} tab={tab} query={query} />;
    if (section === "trends") return <SeriesPage id={id} query={query} />;
  }
  return <NotFound />;
}

function GuardedView({ route }: { route: Route }) {
  const [error] = useErrorBoundary(console.error) as [unknown, unknown];
  if (!error) return <View route={route} />;
  return <Notice tone="bad">This view could not be drawn. Reload the page; the browser's console says why.</Notice>;
}

function TopBar({ section, access }: { section: string; access: Access | undefined }) {
  const other = useTheme() === "dark" ? "light" : "dark";
  return (
    <header class="top-bar">
      <a class="brand" href="#/runs">
        <img src="assets/icon.svg" alt="" width="24" height="24" />
        <span>weft</span>
      </a>
      <nav aria-label="Sections">
        {Object.entries(SECTIONS).map(([path, name]) => (
          <a key={path} href={`#/${path}`} aria-current={path === section ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <button class="quiet" onClick={toggleTheme} aria-label={`Use the ${other} theme`}>
        <Icon name={other} />
      </button>
      {access?.user ? (
        <SignOut title={`${access.user.name} (${access.user.scope})`} />
      ) : (
        access?.publicRead && <a href="#/login">Sign in</a>
      )}
    </header>
  );
}

function focusSearchOnSlash(event: KeyboardEvent): void {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
  const field = document.querySelector<HTMLElement>("input[type=search]");
  if (field) event.preventDefault();
  field?.focus();
}

export function App() {
  const route = useRoute();
  const access = useAccess();
  const main = useRef<HTMLElement>(null);
  const [section = "runs", subject] = route.path;
  const page = `${section}/${subject ?? ""}`;

  useEffect(() => {
    addEventListener("keydown", focusSearchOnSlash);
    return () => removeEventListener("keydown", focusSearchOnSlash);
  }, []);
  useEffect(rememberPlaces, []);
  // As after a page load, the keyboard and a screen reader start at the new content.
  useLayoutEffect(() => {
    returnToPlace();
    main.current?.focus({ preventScroll: true });
  }, [page]);

  // With a token, the view asks for its data beside the question of whose it is. A refusal drops the token.
  const presumed = !access.data && !access.error && token() !== null;
  const content = (granted: Access) => (
    <AccessContext.Provider value={granted}>
      {section !== "login" && (presumed || granted.user || granted.publicRead) ? (
        <GuardedView key={page} route={route} />
      ) : (
        <SignIn />
      )}
    </AccessContext.Provider>
  );
  return (
    <>
      <TopBar section={section === "jobs" ? "runs" : section} access={access.data} />
      <main ref={main} tabIndex={-1}>
        <HealthNotices />
        <SignedOutNotice />
        {section === "login" && subject !== undefined ? (
          <Redeem key={subject} code={subject} to={route.query.next} />
        ) : (
          <Loaded from={presumed ? { ...access, data: NO_ACCESS } : access}>{content}</Loaded>
        )}
      </main>
    </>
  );
}
