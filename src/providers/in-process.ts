import { errorsOf } from "../base/errors.js";
import { ValueError } from "../values/error.js";
import { unmarkDeep } from "../values/marks.js";
import { nullValue } from "../values/value.js";
import type { EphemeralLease, ProviderDiagnostic, RemoteObject, Reply } from "./provider.js";
import { providerError } from "./reply.js";

export const NO_OBJECT = { value: nullValue() };

export function reply<T extends object>(result: T, diagnostics: readonly ProviderDiagnostic[] = []): Promise<Reply<T>> {
  return Promise.resolve({ ...result, diagnostics });
}

/** A user's mistake in the work becomes the error of the reply. */
export function attempt(work: () => RemoteObject): Promise<Reply<RemoteObject>> {
  try {
    return reply(work());
  } catch (error) {
    const causes =
      error instanceof ValueError ? [{ summary: "Invalid object", detail: error.message }] : errorsOf(error);
    return reply(
      NO_OBJECT,
      causes.map(({ summary, detail }) => providerError(summary, detail)),
    );
  }
}

/** What the providers without a process have in common: no settings, and objects that are only what state says. */
export abstract class InProcessProvider {
  usable = true;

  validateSettings(): Promise<Reply> {
    return reply({});
  }

  configure(): Promise<Reply> {
    return reply({});
  }

  read(_type: string, current: RemoteObject): Promise<Reply<RemoteObject>> {
    return reply({ value: unmarkDeep(current.value) });
  }

  renewEphemeral(): Promise<Reply<EphemeralLease>> {
    return reply({});
  }

  closeEphemeral(): Promise<Reply> {
    return reply({});
  }

  onRestart(): void {
    // There is no process to replace.
  }

  stop(): Promise<void> {
    return this.close();
  }

  close(): Promise<void> {
    this.usable = false;
    return Promise.resolve();
  }
}
