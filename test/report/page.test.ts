// The report in Chromium. Set CHROMIUM if it is not on the path, and REPORT_SCREENSHOTS to a folder to keep pictures.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { bundleReportPage } from "../../scripts/report-page.js";
import { problem } from "../../src/base/diagnostic.js";
import { orderSteps } from "../../src/order/steps.js";
import { renderReport, renderStacksReport } from "../../src/render/report/html.js";
import type { StackOutcome } from "../../src/stacks/outcome.js";
import { planOf } from "../order/plans.js";
import { estate, HOSTILE, SECRET, tornDown } from "./pages.js";

let browser: Browser;

beforeAll(async () => {
  for (const [name, text] of Object.entries((await bundleReportPage()).define)) vi.stubGlobal(name, JSON.parse(text));
  const onPath = (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterAll(() => browser?.close());

/** Fails if the page logs an error, breaks its own policy, or asks for anything. */
async function visit(name: string, html: string, look: (page: Page) => Promise<void>) {
  const page = await browser.newPage({ viewport: { width: 1300, height: 900 } });
  const trouble: string[] = [];
  page.on("pageerror", ({ message }) => trouble.push(message));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("request", (request) => trouble.push(request.url()));
  await page.setContent(html);
  await look(page);
  const folder = process.env.REPORT_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  expect(trouble).toEqual([]);
  await page.close();
}

const texts = (page: Page, selector: string) => page.locator(selector).allTextContents();

test("a teardown that left survivors", async () => {
  const html = renderReport(await tornDown(estate(2)));
  expect(html).not.toContain(SECRET);
  await visit("survivors", html, async (page) => {
    expect(await texts(page, "h1")).toEqual(["Destroy incomplete"]);
    expect(await page.locator(".survivors").textContent()).toMatch(
      /aws_subnet\.nodes.*eni-0abc.*aws_vpc\.main.*rewild destroy/s,
    );
    expect(await texts(page, ".message pre")).toEqual([HOSTILE]);
    expect([await page.locator("img").count(), await page.title()]).toEqual([0, "Destroy incomplete · rewild"]);

    await page.getByRole("button", { name: /^Critical path/ }).click();
    expect(await texts(page, ".rows .name")).toEqual([
      expect.stringContaining("aws_instance.web"),
      "delete aws_subnet.nodes",
    ]);
    await page.getByRole("button", { name: /^Retried/ }).click();
    expect(await page.locator(".row", { hasText: "orders" }).locator(".bar").count()).toBe(4);
    await page.getByRole("button", { name: /^All/ }).click();

    await page.locator(".box", { hasText: "aws_subnet.data" }).click();
    expect(await page.locator(".panel").textContent()).toMatch(
      /Waits for \(1\).*orders.*state records.*Holds up \(1\).*aws_vpc/,
    );
  });
});

test("five thousand objects are drawn a module at a time, and found by search", async () => {
  await visit("large", renderReport(await tornDown(estate(500))), async (page) => {
    await page.locator(".box", { hasText: "module.service" }).click();
    expect(await page.locator(".box").count()).toBe(13);
    await page.getByRole("searchbox").fill("[431] security");
    await page.locator(".panel .step").click();
    expect((await texts(page, ".crumbs button")).at(-1)).toBe("module.service[431]");
    expect(await texts(page, ".box.selected title")).toEqual(["module.service[431].aws_security_group.app"]);

    await page.locator(".scroller").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
    await page.locator(".rows .name", { hasText: "aws_subnet.nodes" }).waitFor();
    expect(await page.locator("*").count()).toBeLessThan(1000);
  });
});

test("a plan of five thousand resources in one module", async () => {
  const recorded = (index: number) =>
    [1, 7, 400].filter((back) => index >= back && index % (back + 2) === 0).map((back) => `r${index - back}`);
  const plan = planOf(
    Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`r${index}`, { recorded: recorded(index) }])),
  );
  await visit("flat", renderReport({ ok: true, diagnostics: [], plan }), async (page) => {
    expect([await texts(page, "h2"), await page.locator(".box").count()]).toEqual([["Order"], 40]);
    await page.getByRole("searchbox").fill("r4221");
    await page.locator(".panel .step").click();
    expect(await texts(page, ".box.selected title")).toEqual(["thing.r4221"]);
  });
});

test("a plan that failed says why", async () => {
  await visit(
    "failed",
    renderReport({
      ok: false,
      diagnostics: [problem("invalid-configuration", "Wrong account", "Signed in elsewhere.")],
    }),
    async (page) => {
      expect(await texts(page, "h1, .message")).toEqual([
        "Nothing was changed",
        "Wrong account invalid-configurationSigned in elsewhere.",
      ]);
    },
  );
});

test("many stacks share one graph, one timeline and one critical path", async () => {
  const ran = async (dir: string, stack: Parameters<typeof tornDown>[0], more: Partial<StackOutcome>) => {
    const applied = await tornDown(stack);
    const status = applied.ok ? "done" : "failed";
    return {
      dir,
      workspace: "default",
      status,
      heldBy: [],
      after: [],
      applied,
      counts: applied.report!.counts,
      ...more,
    };
  };
  const plan = planOf({ zone: {} });
  const stacks = [
    await ran("app", { web: { recorded: ["queue"] }, queue: {} }, {}),
    await ran("cluster", estate(1), { after: ["app"], startedAtMs: 5000 }),
    {
      ...{ dir: "dns", workspace: "live", status: "held", heldBy: ["cluster"], after: ["cluster"] },
      planned: { ok: true, diagnostics: [], plan, graph: orderSteps(plan) },
    },
  ] as StackOutcome[];
  const result = { ok: false, diagnostics: [], stacks };
  await visit(
    "stacks",
    renderStacksReport({ result, mode: "destroy", applied: true, interrupted: false }),
    async (page) => {
      expect(await texts(page, "h1, h2")).toEqual(["Destroy incomplete", "Stacks", "Survivors", "Order", "Timeline"]);
      expect(await page.locator(".survivors h3").textContent()).toContain("[cluster] aws_subnet.nodes");
      expect(await texts(page, ".box title")).toEqual(["[app]", "[cluster]", "[dns] thing.zone"]);
      expect(await texts(page, ".arrow title")).toEqual(["one stack needs the other", "one stack needs the other"]);

      await page.getByRole("button", { name: /^Critical path/ }).click();
      expect(await texts(page, ".rows .name")).toEqual([
        "delete [app] thing.web",
        "delete [app] thing.queue",
        expect.stringContaining("[cluster] module.service[0].aws_instance.web"),
        "delete [cluster] aws_subnet.nodes",
      ]);
    },
  );
});

test("the page names the workspace and each error's code, and keeps red for what failed", async () => {
  const input = await tornDown(estate(0));
  const plan = { ...input.plan!, basis: { workspace: "pr-7", location: "s3://states/app" } };
  await visit("where", renderReport({ ...input, plan }), async (page) => {
    expect(await texts(page, ".where span")).toEqual(["Workspace: pr-7", "State: s3://states/app"]);
    expect(await texts(page, ".message code")).toEqual(["invalid-configuration"]);
    const fill = (name: string) =>
      page
        .locator(".box", { hasText: name })
        .locator("rect")
        .evaluate((box) => getComputedStyle(box).fill);
    expect(await fill("aws_subnet.data")).not.toBe(await fill("aws_subnet.nodes"));
  });
});
