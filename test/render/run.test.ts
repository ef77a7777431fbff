import { expect, test } from "vitest";
import type { RunReport } from "../../src/apply/report.js";
import { problem } from "../../src/base/diagnostic.js";
import type { Failure } from "../../src/clients/replies.js";
import type { Step } from "../../src/order/graph.js";
import type { Change, Plan } from "../../src/plan/plan.js";
import { renderCommand } from "../../src/render/command-line.js";
import { changeHeading } from "../../src/render/plan/change-heading.js";
import { renderClosing, renderSurvivors } from "../../src/render/run/closing.js";
import { endingOf } from "../../src/render/run/ending.js";
import { stillRunningLines } from "../../src/render/run/lines.js";
import { renderLiveFrame } from "../../src/render/run/live-frame.js";
import { renderMarkdownSummary } from "../../src/render/run/markdown.js";
import { Progress } from "../../src/render/run/progress.js";
import { withMarks } from "../../src/values/marks.js";
import { FALSE, objectValue, SENSITIVE, stringValue } from "../../src/values/value.js";

const plain = { color: false };

function deletion(id: number, name: string, marks = 0): Step {
  const before = objectValue([["id", withMarks(stringValue(`id-${name}`), marks)]]);
  const address = { module: [], mode: "managed", type: "t", name, key: undefined };
  return { id, kind: "delete", change: { key: `t.${name}`, address, action: "delete", before } as unknown as Change };
}

const refusal = (text: string, code?: string): Failure => ({
  verdict: "blocked",
  code,
  blockerIds: [],
  diagnostics: [problem("invalid-configuration", text, "")],
});

const [subnet, group, other, vpc] = [
  deletion(0, "subnet"),
  deletion(1, "group"),
  deletion(2, "other"),
  deletion(3, "vpc", SENSITIVE),
];
const steps = [subnet, group, other, vpc];

function started() {
  const progress = new Progress();
  progress.record({ type: "run-start", steps, estimateMs: 60_000 }, 0);
  for (const step of [subnet, group]) progress.record({ type: "step-start", step, attempt: 1, remainingMs: 60_000 }, 0);
  return progress;
}

test("a reason is news once, whatever its request id", () => {
  const progress = started();
  const texts = ["in use, request 1f3a", "in use, request 9bc2", "throttled"];
  expect(
    texts.map((text) => progress.record({ type: "step-refused", step: subnet, failure: refusal(text) }, 1)),
  ).toEqual([true, false, true]);
  expect(progress.record({ type: "step-start", step: subnet, attempt: 2, remainingMs: 0 }, 2)).toBe(false);
});

test("a long step is mentioned every ten seconds", () => {
  const progress = started();
  progress.record({ type: "step-done", step: group, elapsedMs: 1, gone: false }, 1);
  expect([9000, 10_400, 11_000, 71_000].map((now) => stillRunningLines(progress, now).join(""))).toEqual([
    "",
    "t.subnet: Still destroying... [id=id-subnet, 10s elapsed]\n",
    "",
    "t.subnet: Still destroying... [id=id-subnet, 1m10s elapsed]\n",
  ]);
});

test.each([
  [120, 40],
  [40, 12],
  [24, 10],
])("the live view fits %i columns and %i rows", (columns, rows) => {
  const progress = started();
  progress.record({ type: "step-retry", step: group, attempt: 1, failure: refusal("in use ".repeat(50), "Busy") }, 1);
  const frame = renderLiveFrame(progress, 15_000, { ...plain, columns, rows });
  const lines = frame.split("\n");
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(columns);
  expect(lines.length).toBeLessThan(rows);
  for (const part of ["15s elapsed", "about 45s left", "0 done", "1 running", "1 retrying", "2 waiting", "0 failed"]) {
    expect(frame).toContain(part);
  }
  if (rows > 10) expect(frame).toContain("Busy: in use");
});

test("with no known durations, the estimate comes from the pace so far", () => {
  const progress = new Progress();
  progress.record({ type: "run-start", steps, estimateMs: 0 }, 0);
  for (const step of steps) progress.record({ type: "step-start", step, attempt: 1, remainingMs: 0 }, 0);
  for (const step of [subnet, group, other]) progress.record({ type: "step-done", step, elapsedMs: 1, gone: false }, 1);
  expect(progress.remainingMs(9000)).toBe(3000);
});

test("one live view covers many stacks, whose steps share numbers, and those that wait", () => {
  const progress = new Progress();
  for (const stack of ["app", "jobs", "network"]) progress.expect([subnet, group], stack);
  for (const stack of ["app", "jobs"]) {
    progress.record({ type: "run-start", steps: [subnet, group], estimateMs: 0 }, 0, stack);
    progress.record({ type: "step-start", step: subnet, attempt: 1, remainingMs: 0 }, 0, stack);
  }
  expect(
    renderLiveFrame(progress, 2000, { ...plain, columns: 80, rows: 24 })
      .split("\n")
      .slice(2),
  ).toEqual([
    "0 done  2 running  0 retrying  4 waiting  0 failed",
    "  [app] t.subnet  destroying 2s",
    "  [jobs] t.subnet  destroying 2s",
  ]);
});

const plan = { mode: "destroy", kept: [], drift: [], changes: [] } as unknown as Plan;
const denied = refusal("Denied | <b>[x](y)</b>");
const report: RunReport = {
  graph: { nodes: steps, edges: [], dropped: [] },
  results: [],
  causes: [
    {
      step: subnet,
      failure: refusal("In use"),
      blockers: [{ id: "eni-1" }, { id: "i-1", key: "t.vm" }],
      heldBack: [vpc],
      advice: "Detach it.",
    },
    { step: group, failure: denied, blockers: [], heldBack: [vpc] },
    { step: other, failure: denied, blockers: [], heldBack: [] },
  ],
  counts: { added: 0, changed: 0, deleted: 5, imported: 0, forgotten: 0, alreadyGone: 2, left: 4, kept: 0 },
  interrupted: false,
  elapsedMs: 0,
};

test("the closing report gives each cause and each survivor once", () => {
  const next = { env: {}, words: ["destroy"], variables: [], withheld: [] };
  const text =
    renderSurvivors(plan, report, plain) +
    renderCommand("When that is put right, run:", next) +
    renderClosing(endingOf(plan, report, false), plain);
  expect(text).toBe(`
Error: In use

  with t.subnet

Code: invalid-configuration

  Could not delete t.subnet [id=id-subnet].
  Blocked by eni-1, which is not in state, so rewild will never delete it unasked.
  Blocked by i-1, which is in state as t.vm.
  Detach it.
  Held back by this:
    t.vpc

Error: Denied | <b>[x](y)</b>

  with t.group

Code: invalid-configuration

  Could not delete t.group [id=id-group].
  Failed in the same way:
    t.other [id=id-other]

When that is put right, run:
    rewild destroy

Destroy incomplete.
Objects: 5 deleted, 2 already gone, 4 left.
`);
});

test("a survivor's key keeps its spaces, so that it can be copied", () => {
  const causes = [{ step: deletion(0, 'a["x  y"]'), failure: denied, blockers: [], heldBack: [] }];
  expect(renderSurvivors(plan, { ...report, causes }, plain)).toContain('Could not delete t.a["x  y"]');
});

test("a provider's text stays text in Markdown", () => {
  const summary = renderMarkdownSummary("rewild destroy", { ok: false, diagnostics: [], plan, report });
  expect(summary).toContain("| t.group | delete | Denied \\| \\<b\\>\\[x\\](y)\\</b\\> |");
});

test.each<[Partial<Change>, string]>([
  [{ goesWith: ["t.cluster"] }, "it goes with t.cluster"],
  [{ newFirstBecause: "t.nic holds it" }, "made first: t.nic holds it"],
  [
    { lifts: [{ attribute: "guard", value: FALSE, by: "-unprotect", needsUpdate: true, takesContents: true }] },
    "first updated to guard = false, because of -unprotect; ALL ITS CONTENTS",
  ],
])("a plan explains %j", (extra, remark) => {
  expect(changeHeading({ ...subnet.change, ...extra }).remarks.join()).toContain(remark);
});
