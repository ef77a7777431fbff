import type { Path } from "../values/value.js";
import type { ProviderDiagnostic, Reply } from "./provider.js";

export function providerError(summary: string, detail: string, path?: Path): ProviderDiagnostic {
  return { severity: "error", summary, detail, path };
}

export function hasFailed({ diagnostics }: Reply): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}
