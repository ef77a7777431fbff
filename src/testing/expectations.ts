// Sets what failed in a run block against its `expect_failures`.
import { isError, problem, warning, type Diagnostic } from "../base/diagnostic.js";
import type { ExpectedFailure } from "../config/tests/model.js";
import type { ConfigGraph, ConfigNode } from "../references/graph.js";
import type { CheckResult } from "../state/state.js";

function covers({ address }: ExpectedFailure, failed: string | undefined): boolean {
  return failed === address || failed?.startsWith(`${address}[`) === true;
}

/** A warning of a check block. Those of a plan may no longer hold after its apply. */
function isOfCheck(graph: ConfigGraph, { address, severity }: Diagnostic): boolean {
  if (severity !== "warning" || address === undefined) return false;
  return /(?:^|\.)check\.[^.]+$/.test(address) || graph.all().some((node) => isCheckData(node, address));
}

function isCheckData(node: ConfigNode, address: string): boolean {
  return node.kind === "resource" && node.resource.check !== undefined && address.endsWith(node.name);
}

/** Outside a test a check block only warns. In one it must pass, and `settled` says that it must be known to. */
function checkFailures(
  graph: ConfigGraph,
  checks: readonly CheckResult[],
  warnings: readonly Diagnostic[],
  settled: boolean,
): Diagnostic[] {
  const nodes = new Map(graph.all().map((node) => [node.address, node]));
  return checks.flatMap(({ configAddress, objects }) => {
    const node = nodes.get(configAddress);
    if (node?.kind !== "check") return [];
    return objects.flatMap(({ address, status, failures }): Diagnostic[] => {
      const failure = (summary: string, detail: string): Diagnostic => ({
        ...problem("condition-failed", summary, detail, node.check.range),
        address,
      });
      if (status === "fail") {
        return failures.map((text) => {
          const warned = warnings.find((one) => one.address === address && one.detail === text);
          return warned ? { ...warned, severity: "error" } : failure("Check block failed", text);
        });
      }
      if (status === "pass" || !settled) return [];
      if (status === "error") return [failure("Check block failed", "Its condition could not be evaluated.")];
      return [failure("Check block assertion known after apply", "A run block that only plans cannot prove it.")];
    });
  });
}

/** The diagnostics without the failures that were expected, and with an error for each that did not come. */
export function unexpected(
  expected: readonly ExpectedFailure[],
  graph: ConfigGraph,
  diagnostics: readonly Diagnostic[],
  checks: readonly CheckResult[],
): Diagnostic[] {
  const ofChecks = diagnostics.filter((one) => isOfCheck(graph, one));
  const all = [
    ...diagnostics.filter((one) => !ofChecks.includes(one)),
    ...checkFailures(graph, checks, ofChecks, !diagnostics.some(isError)),
  ];
  const isFailure = (one: Diagnostic, wanted: ExpectedFailure): boolean =>
    isError(one) && one.code === "condition-failed" && covers(wanted, one.address);
  const missing = expected
    .filter((wanted) => !all.some((one) => isFailure(one, wanted)))
    .map(({ address, range }) =>
      problem("failure-missing", "Missing expected failure", `${address} was expected to fail, and did not.`, range),
    );
  return [...all.filter((one) => !expected.some((wanted) => isFailure(one, wanted))), ...missing];
}

/** For a block that applies, whose plan failed just as the block expects. */
export function failedTooEarly(expected: readonly ExpectedFailure[], errors: readonly Diagnostic[]): Diagnostic[] {
  return expected
    .filter((wanted) => errors.some(({ code, address }) => code === "condition-failed" && covers(wanted, address)))
    .map(({ address, range }) => {
      const detail = `${address} failed in the plan, so nothing could be applied. To expect that, set command = plan.`;
      return warning("condition-failed", "Expected failure while planning", detail, range);
    });
}
