import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, DiagnosticError, fail, messageOf } from "../base/diagnostic.js";
import type { BackendContext } from "./backend.js";
import { proxyAgent } from "./proxy.js";
import { SILENCE_LIMIT_MS } from "./remote.js";
import { connectionOptions, type Tls } from "./tls.js";

export type HttpRequest = Readonly<{
  method: string;
  url: URL;
  headers: Readonly<Record<string, string>>;
  body?: Buffer;
}>;

export type HttpResponse = Readonly<{ status: number; headers: IncomingHttpHeaders; body: Buffer }>;

export type HttpOptions = Readonly<{
  env: BackendContext["env"];
  tls?: Tls;
  retry: Readonly<{ times: number; leastWaitMs: number; mostWaitMs: number }>;
}>;

const MAX_REDIRECTS = 10;
const MAX_BODY_BYTES = 2 ** 30;
const REDIRECTS = [301, 302, 303, 307, 308];

/** A URL's password and query may be credentials. */
export const describeUrl = (url: URL): string => url.origin + url.pathname;

async function exchange({ method, url, headers, body }: HttpRequest, options: HttpOptions): Promise<HttpResponse> {
  const agent = (await proxyAgent(url, options.env)) ?? false;
  const [send, tls] = url.protocol === "https:" ? [httpsRequest, connectionOptions(options.tls)] : [httpRequest, {}];
  const sized = body ? { ...headers, "content-length": String(body.length) } : headers;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = send(url, { ...tls, method, headers: sized, agent, timeout: SILENCE_LIMIT_MS }, resolve);
    request.on("timeout", () => request.destroy(new Error(`no answer in ${SILENCE_LIMIT_MS / 1000} seconds`)));
    request.on("error", reject).end(body);
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Error(`the answer is longer than ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return { status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks) };
}

/** A redirect that would turn a write into a GET is not followed, since its success would be a lie. */
async function follow(first: HttpRequest, options: HttpOptions): Promise<HttpResponse> {
  let request = first;
  for (let hops = 0; ; hops++) {
    const response = await exchange(request, options);
    const { status, headers } = response;
    const keepsMeaning = request.method === "GET" || status >= 307;
    if (!REDIRECTS.includes(status) || !headers.location || !keepsMeaning || hops === MAX_REDIRECTS) return response;
    const url = new URL(headers.location, request.url);
    if (request.url.protocol === "https:" && url.protocol !== "https:") return response;
    const harmless = Object.entries(request.headers).filter(([name]) => name.startsWith("content-"));
    request = {
      ...request,
      url,
      headers: url.origin === first.url.origin ? first.headers : Object.fromEntries(harmless),
    };
  }
}

const isPassing = (status: number): boolean => status === 429 || (status >= 500 && status !== 501);
const isLasting = (error: unknown): boolean => /CERT|SIGNATURE|^ERR_(TLS|SSL|OSSL|INVALID)/.test(codeOf(error) ?? "");

/** Gives the last answer, whatever its status. Network errors, 429 and most 5xx are tried again first. */
export async function sendRequest(request: HttpRequest, options: HttpOptions): Promise<HttpResponse> {
  const { times, leastWaitMs, mostWaitMs } = options.retry;
  for (let tries = 0; ; tries++) {
    let askedMs = 0;
    try {
      const response = await follow(request, options);
      if (tries >= times || !isPassing(response.status)) return response;
      askedMs = Number(response.headers["retry-after"]) * 1000;
    } catch (error) {
      if (error instanceof DiagnosticError) throw error;
      if (tries >= times || isLasting(error)) {
        const cause = messageOf(error) || codeOf(error);
        fail(
          "backend-failed",
          "Failed to reach the backend",
          `${request.method} ${describeUrl(request.url)}: ${cause}`,
        );
      }
    }
    await sleep(Math.min(askedMs || leastWaitMs * 2 ** tries, mostWaitMs));
  }
}
