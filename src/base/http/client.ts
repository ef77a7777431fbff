import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { systemClock } from "../clock.js";
import type { Code } from "../codes.js";
import { codeOf, DiagnosticError, fail, messageOf } from "../diagnostic.js";
import { VERSION } from "../version.js";
import { allowSlowConnections } from "./connecting.js";
import { proxyAgent } from "./proxy.js";
import { askedWaitMs, isPassing } from "./retry-after.js";
import { connectionOptions, type Network } from "./tls.js";
import { describeUrl, parseUrl } from "./url.js";

export type HttpRequest = Readonly<{
  method: string;
  url: URL;
  headers: Readonly<Record<string, string>>;
  body?: Buffer;
}>;

/** `url` is the one that answered, after any redirects. */
export type HttpResponse<Body = Buffer> = Readonly<{
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: Body;
}>;

export type HttpStream = HttpResponse<IncomingMessage>;

export type HttpOptions = Network &
  Readonly<{
    retry: Readonly<{ times: number; leastWaitMs: number; mostWaitMs: number }>;
    silenceMs: number;
    maxBytes: number;
    /** How a request that gets no answer is reported. */
    failure: Readonly<{ code: Code; summary: string }>;
    /** The backends give none, so that an interrupt cannot cut off a write of state. */
    signal?: AbortSignal;
  }>;

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Common firewall rules refuse a request that names no program. */
const USUAL_HEADERS = { "user-agent": `rewild/${VERSION}`, "accept-encoding": "gzip" };
const LONGEST_SILENCE_MS = 2 ** 31 - 1;

const isLasting = (error: unknown): boolean =>
  /CERT|SIGNATURE|^ERR_(TLS|SSL|OSSL|INVALID)|^ENOSPC/.test(codeOf(error) ?? "");

function refuse({ method, url }: HttpRequest, { failure }: HttpOptions, cause: string): never {
  return fail(failure.code, failure.summary, `${method} ${describeUrl(url)}: ${cause}.`);
}

function causeOf(error: unknown): string {
  const isUntrusted = /^UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)|SELF_SIGNED/.test(codeOf(error) ?? "");
  const advice = ". If its authority is your own, add that to the system's, or name its file in SSL_CERT_FILE";
  return (messageOf(error) || `${codeOf(error)}`) + (isUntrusted ? advice : "");
}

/** An error on either side reaches the reader. */
function decoded({ status, headers, body }: HttpStream): AsyncIterable<Buffer> {
  const isEmpty = status === 204 || headers["content-length"] === "0";
  return !isEmpty && headers["content-encoding"]?.toLowerCase() === "gzip"
    ? pipeline(body, createGunzip(), () => undefined)
    : body;
}

async function exchange({ method, url, headers, body }: HttpRequest, options: HttpOptions): Promise<HttpStream> {
  const { env, signal, silenceMs } = options;
  allowSlowConnections();
  const agent = (await proxyAgent(url, env)) ?? false;
  const [send, tls] = url.protocol === "https:" ? [httpsRequest, connectionOptions(options)] : [httpRequest, {}];
  const all = { ...USUAL_HEADERS, ...headers, ...(body && { "content-length": body.length }) };
  const silence = new Error(`it was silent for ${silenceMs / 1000} seconds`);
  return new Promise((resolve, reject) => {
    let answer: IncomingMessage | undefined;
    const giveUp = (): void => {
      reject(silence);
      (answer ?? request).destroy(silence);
    };
    // The socket's own timeout does not cover the wait for a proxy.
    const connected = systemClock.after(silenceMs, giveUp);
    const timeout = Math.min(silenceMs, LONGEST_SILENCE_MS);
    const request = send(url, { ...tls, method, headers: all, agent, signal, timeout }, (message) => {
      answer = message;
      resolve({ url, status: message.statusCode ?? 0, headers: message.headers, body: message });
    });
    request.on("socket", connected).on("close", connected).on("timeout", giveUp).on("error", reject).end(body);
  });
}

/** A redirect that would turn a write into a GET is not followed, since its success would be a lie. */
async function follow(first: HttpRequest, options: HttpOptions): Promise<HttpStream> {
  // Credentials go to the first origin only.
  const harmless = Object.entries(first.headers).filter(([name]) => /^(content-|accept)/.test(name));
  let request = first;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    if (!/^https?:$/.test(request.url.protocol)) refuse(request, options, "this is not an HTTP address");
    const response = await exchange(request, options);
    const { status, headers } = response;
    if (!REDIRECTS.includes(status) || !headers.location || (request.method !== "GET" && status < 307)) return response;
    response.body.destroy();
    const url = parseUrl(headers.location, request.url) ?? refuse(request, options, "it redirects to no valid address");
    if (request.url.protocol === "https:" && url.protocol !== "https:")
      refuse(request, options, "it redirects to an address that is not HTTPS");
    request = {
      ...first,
      url,
      headers: url.origin === first.url.origin ? first.headers : Object.fromEntries(harmless),
    };
  }
  return refuse(first, options, `it redirects more than ${MAX_REDIRECTS} times`);
}

/**
 * Gives `read` the last answer, whatever its status. Network errors, 429 and most 5xx are tried again first.
 * The body is read inside the retry, since a long download is what most often breaks.
 */
export async function streamRequest<T>(
  request: HttpRequest,
  options: HttpOptions,
  read: (response: HttpResponse<AsyncIterable<Buffer>>) => Promise<T>,
): Promise<T> {
  const { retry, signal, maxBytes } = options;
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let size = 0;
    for await (const chunk of chunks) {
      if ((size += chunk.length) > maxBytes) refuse(request, options, `it gives more than ${maxBytes / 2 ** 20} MiB`);
      yield chunk;
    }
  }
  for (let tries = 0; ; tries++) {
    let response: HttpStream | undefined;
    try {
      response = await follow(request, options);
      if (tries >= retry.times || !isPassing(response.status))
        return await read({ ...response, body: limited(decoded(response)) });
    } catch (error) {
      if (error instanceof DiagnosticError) throw error;
      if (signal?.aborted)
        fail("interrupted", "Interrupted", `The request to ${describeUrl(request.url)} was stopped.`);
      if (tries >= retry.times || isLasting(error)) refuse(request, options, causeOf(error));
    } finally {
      response?.body.destroy();
    }
    const waitMs =
      askedWaitMs(response?.headers["retry-after"]) ?? Math.min(retry.leastWaitMs * 2 ** tries, retry.mostWaitMs);
    // An interrupt ends the wait early, and the next try reports it.
    await sleep(waitMs, undefined, { signal }).catch(() => undefined);
  }
}

export function sendRequest(request: HttpRequest, options: HttpOptions): Promise<HttpResponse> {
  return streamRequest(request, options, async (response) => ({ ...response, body: await buffer(response.body) }));
}
