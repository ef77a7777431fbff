// A teardown with modules, retries and survivors, run on the simulated clock.
import type { RunReport } from "../../src/apply/report.js";
import { problem } from "../../src/base/diagnostic.js";
import type { ReportInput } from "../../src/render/report/gather.js";
import { planOf, type Stack } from "../order/plans.js";
import { DONE, failed, failure, simulate } from "../scheduler/simulated.js";

export const HOSTILE = `</script><img src=x onerror="document.title='hit'"><!-- &amp; $& \\`;
export const SECRET = "correct-horse-battery";

/** Each module instance holds ten objects. */
export function estate(modules: number): Stack {
  const stack: Stack = {
    "aws_vpc.main": {},
    "aws_subnet.nodes": { recorded: ["aws_vpc.main"] },
    "aws_subnet.data": { recorded: ["aws_vpc.main"] },
    "aws_db_instance.orders": { recorded: ["aws_subnet.data", "aws_vpc.main"], before: { password: SECRET } },
    [`aws_s3_bucket.logs[${JSON.stringify(HOSTILE)}]`]: {},
  };
  for (let index = 0; index < modules; index++) {
    const module = `module.service[${index}]`;
    stack[`${module}.aws_iam_role.app`] = {};
    stack[`${module}.aws_security_group.app`] = { recorded: ["aws_vpc.main"] };
    for (let server = 0; server < 8; server++) {
      const recorded = ["aws_subnet.nodes", "module.service.aws_iam_role.app", "module.service.aws_security_group.app"];
      stack[`${module}.aws_instance.web[${server}]`] = { recorded };
    }
  }
  return stack;
}

export async function tornDown(stack: Stack): Promise<ReportInput> {
  const plan = planOf(stack);
  const refusal = {
    ...failure("blocked"),
    code: "DependencyViolation",
    diagnostics: [problem("invalid-configuration", "Cannot delete the subnet", HOSTILE)],
  };
  const { results, graph, elapsedMs } = await simulate(
    plan,
    async ({ step: { change, id }, number, sleep }) => {
      await sleep(change.address.type === "aws_instance" ? 20_000 + (id % 7) * 4000 : 2000);
      if (change.key === "aws_subnet.nodes") return { kind: "failed", failure: refusal };
      return change.key === "aws_db_instance.orders" && number < 4 ? failed("transient") : DONE;
    },
    { retryForMs: 30_000 },
  );
  const heldBack = results.filter(({ status }) => status === "held").map(({ step }) => step);
  const blockers = [{ id: "eni-0abc", description: "left by a cluster" }];
  const causes = results.flatMap(({ step, status }) =>
    status === "failed" ? { step, failure: refusal, blockers, heldBack } : [],
  );
  const left = causes.length + heldBack.length;
  const counts = {
    added: 0,
    changed: 0,
    deleted: results.length - left,
    imported: 0,
    forgotten: 0,
    alreadyGone: 0,
    left,
    kept: 0,
  };
  const report: RunReport = { graph, results, causes, counts, interrupted: false, elapsedMs };
  return { ok: left === 0, diagnostics: [], plan, report, nextCommand: "rewild destroy" };
}
