import { FOREIGN_NAME } from "./support/chromium";
import { until } from "./support/daemon";
import { expect, expectSoundView, test } from "./support/fixtures";
import { withServer } from "./support/server";

const WAITING = { name: "private-name", tasks: { wait: { run: until("go") } } };

test("the link of weft open signs in once, and leads to its run", async ({ page, daemon, provoked }) => {
  const run = await daemon.submit(WAITING);
  await page.goto(`${daemon.url}/#/runs/${run.id}`);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await expect(page.getByText("private-name")).toHaveCount(0);
  await expectSoundView(page, "sign-in");

  const { url } = JSON.parse((await daemon.weft("open", String(run.id), "--json")).stdout) as { url: string };
  await page.goto(url);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("private-name");
  await expect(page).toHaveURL(`${daemon.url}/#/runs/${run.id}`);

  const tokens = async () => (await daemon.api<{ tokens: unknown[] }>("/tokens")).tokens;
  expect(await tokens()).toHaveLength(1);
  provoked.push(/status of 40[13]/);
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByText("private-name")).toHaveCount(0);
  expect(await tokens()).toHaveLength(0);
  await page.goto(url);
  await expect(page.getByRole("alert")).toContainText("weft open");
  await expect(page.getByRole("button", { name: "Sign out" })).toHaveCount(0);
});

test("a pasted read token shows runs without buttons, until it is revoked", async ({ page, daemon, provoked }) => {
  const run = await daemon.submit(WAITING);
  const { token } = await daemon.api<{ token: string }>("/tokens", { name: "viewer", scope: "read" });
  provoked.push(/status of 401/);
  await page.goto(`${daemon.url}/#/runs/${run.id}`);
  await page.getByLabel("Or paste a token").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("unknown");
  await page.getByLabel("Or paste a token").fill(token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("private-name");
  await expect(page.getByRole("button", { name: "Cancel" })).toHaveCount(0);

  const headers = { Authorization: `Bearer ${daemon.token}` };
  await fetch(`${daemon.url}/api/v1/tokens/viewer`, { method: "DELETE", headers });
  await page.getByRole("link", { name: "Pools" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();

  await page.evaluate((revoked) => localStorage.setItem("weft.token", revoked), token);
  await page.reload();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("the page's policy refuses inline scripts and markup made from text", async ({ page, open, provoked }) => {
  await open("/runs");
  provoked.push(/Trusted|Content Security Policy/);
  const refusals = await page.evaluate(() =>
    [
      () => document.createRange().createContextualFragment("<b>markup</b>"),
      () => (document.createElement("script").text = "document.title = 'ran'"),
    ].map((attempt) => {
      try {
        attempt();
        return "allowed";
      } catch {
        return "refused";
      }
    }),
  );
  expect(refusals).toEqual(["refused", "refused"]);
  const policy = (await page.reload())?.headers()["content-security-policy"];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|data:/);
});

test.describe("with public reads", () => {
  test.use({ config: { "public-read": true } });

  test("anyone may look, and nobody is offered a button", async ({ page, daemon }) => {
    const run = await daemon.submit(WAITING);
    await page.goto(`${daemon.url}/#/runs/${run.id}`);
    await expect(page.getByRole("link", { name: /^wait: running/ })).toBeVisible();
    await expect(page.getByRole("link", { name: "Sign in" })).toBeVisible();
    await expect(page.getByRole("button", { name: "Cancel" })).toHaveCount(0);
  });

  test("a page on another site, or under another name, gets nothing", async ({ page, daemon, open, provoked }) => {
    const run = await daemon.submit(WAITING);
    await open("/runs");
    // The 404 is the icon that a browser asks for when it shows a refusal as a page.
    provoked.push(/CORS|ERR_FAILED|status of 40[34]|frame-ancestors|ERR_BLOCKED/);
    const cancel = `${daemon.url}/api/v1/runs/${run.id}/cancel`;
    const foreignPage = `<iframe src="${daemon.url}/"></iframe><form method="post" action="${cancel}"><button>Go</button>`;
    await withServer(
      (_, reply) => reply.writeHead(200, { "Content-Type": "text/html" }).end(foreignPage),
      async (port) => {
        await page.goto(`http://${FOREIGN_NAME}:${port}/`);
        await expect(page.frameLocator("iframe").locator("#app")).toHaveCount(0);
        const outcomes = await page.evaluate(
          async ([runs = "", action = "", token = ""]) => {
            const headers = { Authorization: `Bearer ${token}` };
            const results = await Promise.allSettled([fetch(runs), fetch(action, { method: "POST", headers })]);
            return results.map((result) => result.status);
          },
          [`${daemon.url}/api/v1/runs`, cancel, daemon.token],
        );
        expect(outcomes).toEqual(["rejected", "rejected"]);
        const [posted] = await Promise.all([page.waitForResponse(cancel), page.getByRole("button").click()]);
        expect(posted.status()).toBe(403);
      },
    );

    for (const path of ["/", "/api/v1/runs"]) {
      const reply = await page.goto(daemon.url.replace("127.0.0.1", FOREIGN_NAME) + path);
      expect(reply?.status()).toBe(403);
      expect(await reply?.text()).not.toContain("private-name");
    }
    daemon.write("go");
    expect((await daemon.ended(run)).state).toBe("passed");
  });
});
