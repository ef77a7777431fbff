import { rethrow } from "../../base/errors.js";
import { sendRequest, type HttpOptions, type HttpRequest } from "../../base/http/client.js";
import type { Tls } from "../../base/http/tls.js";
import { describeUrl } from "../../base/http/url.js";
import { parseJson, textField } from "../../config/json.js";
import { MAX_KEY_LENGTH } from "../../state/cipher.js";
import type { KeyProviderDefinition } from "../../state/service-key.js";
import type { BackendContext } from "../backend.js";
import { Calls, httpOptions, jsonAnswer } from "../remote.js";
import { describeAwsError } from "../s3/connection.js";
import { Settings } from "../settings.js";
import type { KeyProvider } from "./table.js";

const FAILURE = { code: "key-unavailable", summary: "Failed to get the encryption key" } as const;

export function define(type: string, provider: KeyProvider, context: BackendContext): KeyProviderDefinition {
  const calls = new Calls(describeAwsError);
  // Whatever went wrong, the data may be sound, and the caller must be able to tell that.
  const call = <T>(work: () => Promise<T>): Promise<T> =>
    calls
      .run(FAILURE.summary, `The ${type} key provider`, work)
      .catch((error) => rethrow(error, (one) => ({ ...one, code: FAILURE.code })));
  return {
    schema: provider.schema,
    async open(given) {
      const service = await provider.open(new Settings(type, given, context.env, "key provider"), context, calls);
      return {
        generate: () => call(() => service.generate()),
        recover: (stored) => call(() => service.recover(stored)),
      };
    },
  };
}

export const keyHttpOptions = (context: BackendContext, tls?: Tls): HttpOptions => ({
  ...httpOptions(context, tls),
  failure: FAILURE,
});

/** Sends JSON and gives the answer's. `reasonIn` finds the cause in a refusal. */
export async function exchangeJson(
  { data, headers, ...request }: Omit<HttpRequest, "body"> & Readonly<{ data: object }>,
  http: HttpOptions,
  reasonIn: (refusal: unknown) => string | undefined = (refusal) => textField(refusal, "error", "message"),
): Promise<unknown> {
  const sent = {
    ...request,
    headers: { ...headers, "content-type": "application/json" },
    body: Buffer.from(JSON.stringify(data)),
  };
  const { status, body } = await sendRequest(sent, http);
  if (status === 200) return jsonAnswer(body);
  throw new Error(
    `${describeUrl(request.url)} answered with ${status}. ${reasonIn(parseJson(body.toString())) ?? ""}`.trim(),
  );
}

/** A field in either spelling of base64. A key that was stored without it could never be recovered. */
export function bytesIn(data: unknown, ...keys: string[]): Buffer {
  const bytes = Buffer.from(textField(data, ...keys) ?? "", "base64");
  if (bytes.length === 0) throw new Error(`"${keys.join(".")}" is missing`);
  return bytes;
}

export function keyLengthOf(settings: Settings): number {
  const length = settings.wholeNumber("key_length") ?? 0;
  return length >= 1 && length <= MAX_KEY_LENGTH
    ? length
    : settings.invalid("key_length", `must be from 1 to ${MAX_KEY_LENGTH}`);
}
