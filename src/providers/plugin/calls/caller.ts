import { setImmediate as nextTurn } from "node:timers/promises";
import type { ProviderSource } from "../../../addresses/provider.js";
import { DiagnosticError, fail, messageOf } from "../../../base/diagnostic.js";
import { CallFailure, DISCONNECTED, UNIMPLEMENTED, type Answer } from "../../grpc/channel.js";
import type { ProviderDiagnostic, Reply } from "../../provider.js";
import { providerError } from "../../reply.js";
import type { Plugin } from "../plugin.js";
import { METHODS, type Method, type WireDiagnostic } from "../protocol.js";
import type { RawSchema } from "../schema.js";
import { diagnosticsFromWire } from "../wire.js";

type Common = Readonly<{ diagnostics?: WireDiagnostic[]; diagnostic?: WireDiagnostic[]; deferred?: Uint8Array }>;
type Named = Readonly<{ name: string }>;

const EMPTY = new Uint8Array();

/** Makes calls on one plugin, and turns every way in which one can fail into a reply. */
export class Caller {
  callCount = 0;
  private inFlight = 0;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly source: ProviderSource,
    private readonly plugin: Plugin,
  ) {}

  /** `fallback` is the result when there is no usable answer. `request` and `result` may throw. */
  call<Request, Response extends object, Result extends object>(
    method: Method<Request, Response>,
    fallback: Result,
    request: () => Request,
    result: (response: Response) => NoInfer<Result>,
  ): Promise<Reply<Result>> {
    let encoded: Uint8Array;
    try {
      encoded = method.request.encode(request());
    } catch (error) {
      return Promise.resolve({ ...fallback, diagnostics: describeUnsent(error) });
    }
    this.callCount++;
    this.inFlight++;
    return new Promise((resolve) => {
      this.plugin.channel.call(method.paths[this.plugin.protocol], encoded, (answer) => {
        if (--this.inFlight === 0) this.onIdle?.();
        if (answer instanceof CallFailure) resolve(this.unanswered(method, fallback, answer));
        else resolve(this.answered(method, fallback, result, answer));
      });
    });
  }

  /** For a method whose answer holds only diagnostics. */
  check<Request, Response extends object>(method: Method<Request, Response>, request: () => Request): Promise<Reply> {
    return this.call(method, {}, request, () => ({}));
  }

  /** For a method that answers with many messages. Each gives a reply, and so does a stream that ends badly. */
  async stream<Request, Response extends object, Result extends object>(
    method: Method<Request, Response>,
    fallback: Result,
    request: () => Request,
    result: (response: Response) => NoInfer<Result>,
    signal?: AbortSignal,
  ): Promise<Reply<Result>[]> {
    let encoded: Uint8Array;
    try {
      encoded = method.request.encode(request());
    } catch (error) {
      return [{ ...fallback, diagnostics: describeUnsent(error) }];
    }
    this.callCount++;
    this.inFlight++;
    const { messages, failure } = await this.plugin.channel.stream(method.paths[this.plugin.protocol], encoded, signal);
    if (--this.inFlight === 0) this.onIdle?.();
    const replies = messages.map((message) => this.answered(method, fallback, result, message));
    return failure ? [...replies, await this.unanswered(method, fallback, failure)] : replies;
  }

  /** Settles when no call is in flight, and no answer has led straight to another call. */
  async drained(): Promise<void> {
    do {
      if (this.inFlight > 0) await new Promise<void>((resolve) => (this.onIdle = resolve));
      await nextTurn();
    } while (this.inFlight > 0);
  }

  private answered<Request, Response extends object, Result extends object>(
    method: Method<Request, Response>,
    fallback: Result,
    result: (response: Response) => Result,
    answer: Uint8Array,
  ): Reply<Result> {
    let diagnostics: readonly ProviderDiagnostic[] = [];
    try {
      const response: Response & Common = method.response.decode(answer);
      diagnostics = diagnosticsFromWire(response.diagnostics ?? response.diagnostic);
      if (response.deferred) throw new Error("it puts the work off, which rewild did not allow");
      return Object.assign(result(response), { diagnostics });
    } catch (error) {
      const detail = `The answer of ${this.source} to ${method.name} cannot be used: ${messageOf(error)}`;
      diagnostics = [...diagnostics, providerError("Invalid answer from the provider", detail)];
      return { ...fallback, diagnostics, lost: changesThings(method) };
    }
  }

  private async unanswered<Result>(method: Named, fallback: Result, failure: CallFailure): Promise<Reply<Result>> {
    const lost = failure.status === DISCONNECTED || (failure.status !== UNIMPLEMENTED && changesThings(method));
    return { ...fallback, diagnostics: [await explain(this.source, this.plugin, method.name, failure)], lost };
  }
}

function describeUnsent(error: unknown): ProviderDiagnostic[] {
  return error instanceof DiagnosticError
    ? error.diagnostics.map(({ summary, detail }) => providerError(summary, detail))
    : [providerError("Invalid value for the provider", `It does not fit the schema: ${messageOf(error)}`)];
}

const changesThings = ({ name }: Named): boolean => name === METHODS.apply.name;

async function explain(
  source: ProviderSource,
  plugin: Plugin,
  call: string,
  { status, message }: CallFailure,
): Promise<ProviderDiagnostic> {
  if (status === DISCONNECTED) {
    const detail = `${source} ended before it answered ${call}. ${await plugin.explainLoss()}`;
    return providerError("The provider stopped responding", detail);
  }
  if (status === UNIMPLEMENTED) {
    return providerError(
      "Not supported by the provider",
      `${source} has no ${call} call. A newer version may have it.`,
    );
  }
  return providerError("Provider call failed", `${call} on ${source} failed: ${message}`);
}

export async function fetchSchema(source: ProviderSource, plugin: Plugin): Promise<RawSchema> {
  const { channel, protocol } = plugin;
  const ask = (path: string): Promise<Answer> => new Promise((resolve) => channel.call(path, EMPTY, resolve));
  const refuse = async (call: string, failure: CallFailure): Promise<never> =>
    fail(
      "provider-not-started",
      "Cannot read the provider's schema",
      (await explain(source, plugin, call, failure)).detail,
    );

  const schema = await ask(METHODS.schema.paths[protocol]);
  if (schema instanceof CallFailure) return refuse(METHODS.schema.name, schema);
  const identities = await ask(METHODS.identitySchemas.paths[protocol]);
  if (!(identities instanceof CallFailure)) return { protocol, schema, identities };
  // Any other failure would be cached as a provider that has no identities.
  if (identities.status !== UNIMPLEMENTED) return refuse(METHODS.identitySchemas.name, identities);
  return { protocol, schema, identities: EMPTY };
}
