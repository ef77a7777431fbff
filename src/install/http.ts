import { createWriteStream } from "node:fs";
import { get as getPlain, type IncomingMessage } from "node:http";
import { get as getSecure } from "node:https";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { proxyAgent } from "../backends/proxy.js";
import { codeOf, DiagnosticError, fail, messageOf } from "../base/diagnostic.js";
import { COMPATIBLE_VERSION, VERSION } from "../base/version.js";
import { readIfPresent, type Environment } from "../config/files.js";
import { MAX_UNPACKED_GIB } from "./archive.js";

const DEFAULT_RETRIES = 3;
const DEFAULT_TIMEOUT_SECONDS = 30;
const MAX_REDIRECTS = 10;
const MAX_DOCUMENT_BYTES = 32 << 20;
const MAX_TIMER_MS = 2 ** 31 - 1;
const MAX_WAIT_MS = 30_000;
const FAILED = "Download failed";

/** `authorization` goes to the first URL's origin only, never to another that it redirects to. */
type RequestOptions = Readonly<{ authorization?: string; retries?: number }>;

export type Document = Readonly<{ url: URL; status: number; body: Buffer; header(name: string): string | undefined }>;

type HttpOptions = Readonly<{ env: Environment; signal?: AbortSignal; timeoutSeconds?: number }>;

type Response = Readonly<{ url: URL; status: number; body: IncomingMessage }>;

/** Without the user's name and the query, which may hold credentials. */
export function displayUrl(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}

export function parseUrl(text: string, base?: URL): URL | undefined {
  return URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
}

function headerOf({ body }: Response, name: string): string | undefined {
  return [body.headers[name]].flat()[0];
}

export function refuseStatus(url: URL, status: number): never {
  const advice = status === 401 || status === 403 ? ` Check the credentials for ${url.host}.` : "";
  return fail("install-failed", FAILED, `${displayUrl(url)} answered with status ${status}.${advice}`);
}

/** A fault that may pass, with how long the server asked us to wait. */
class PassingFault extends Error {
  constructor(
    message: string,
    readonly waitMs = 0,
  ) {
    super(message);
  }
}

function mayPass(error: unknown): boolean {
  return error instanceof PassingFault || /^(?:ECONN|ETIMEDOUT|EPIPE|EAI_AGAIN)/.test(codeOf(error) ?? "");
}

function trustedAuthorities(env: Environment): SecureContext | undefined {
  const extra = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].flatMap((path) => (path && readIfPresent(path)) || []);
  return extra.length > 0 ? createSecureContext({ ca: [...rootCertificates, ...extra] }) : undefined;
}

export class HttpClient {
  private trust?: Readonly<{ secureContext?: SecureContext }>;

  constructor(private readonly options: HttpOptions) {}

  private async request(url: URL, authorization: string | undefined): Promise<Response> {
    const { env, signal, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = this.options;
    const timeoutMs = Math.min(timeoutSeconds * 1000, MAX_TIMER_MS);
    if (url.protocol !== "https:" && url.protocol !== "http:")
      fail("install-failed", FAILED, `${displayUrl(url)} is not an HTTP address.`);
    const headers = {
      "user-agent": `rewild/${VERSION}`,
      "x-terraform-version": COMPATIBLE_VERSION,
      ...(authorization && { authorization }),
    };
    this.trust ??= { secureContext: trustedAuthorities(env) };
    const settings = { ...this.trust, agent: (await proxyAgent(url, env)) ?? false, headers, signal };
    return new Promise((resolve, reject) => {
      const silence = new PassingFault(`it was silent for ${timeoutSeconds} seconds`);
      // A socket's own timeout would not cover the wait for a proxy.
      const timer = setTimeout(() => {
        reject(silence);
        request.destroy();
      }, timeoutMs).unref();
      const request = (url.protocol === "https:" ? getSecure : getPlain)(url, settings, (body) => {
        clearTimeout(timer);
        body.socket.setTimeout(timeoutMs, () => body.destroy(silence));
        resolve({ url, status: body.statusCode ?? 0, body });
      }).on("error", reject);
    });
  }

  private async send(first: URL, authorization: string | undefined): Promise<Response> {
    let url = first;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const response = await this.request(url, url.origin === first.origin ? authorization : undefined);
      const { status } = response;
      const location = [301, 302, 303, 307, 308].includes(status) ? headerOf(response, "location") : undefined;
      const busy = status === 429 || (status >= 500 && status !== 501);
      if (!location && !busy) return response;
      response.body.destroy();
      if (!location) {
        throw new PassingFault(
          `it answered with status ${status}`,
          Number(headerOf(response, "retry-after")) * 1000 || 0,
        );
      }
      const next =
        parseUrl(location, url) ?? fail("install-failed", FAILED, `${displayUrl(url)} redirects to no valid address.`);
      if (url.protocol === "https:" && next.protocol !== "https:") {
        fail("install-failed", FAILED, `${displayUrl(url)} redirects to an address that is not HTTPS.`);
      }
      url = next;
    }
    return fail("install-failed", FAILED, `${displayUrl(first)} redirects more than ${MAX_REDIRECTS} times.`);
  }

  /** The body is read inside the retry, since a long download is what most often breaks. */
  private async fetch<T>(url: URL, options: RequestOptions, read: (response: Response) => Promise<T>): Promise<T> {
    const { signal } = this.options;
    for (let attempt = 0; ; attempt++) {
      try {
        return await read(await this.send(url, options.authorization));
      } catch (error) {
        if (error instanceof DiagnosticError) throw error;
        if (signal?.aborted) fail("interrupted", "Interrupted", `The download of ${displayUrl(url)} was stopped.`);
        if (!mayPass(error) || attempt >= (options.retries ?? DEFAULT_RETRIES)) {
          const tries = attempt > 0 ? ` in ${attempt + 1} tries` : "";
          fail(
            "install-failed",
            FAILED,
            `${displayUrl(url)} could not be fetched${tries}: ${messageOf(error) || codeOf(error)}.`,
          );
        }
        const waitMs = Math.max(250 * 2 ** attempt, error instanceof PassingFault ? error.waitMs : 0);
        // An interrupt ends the wait early, and the next try reports it.
        await sleep(Math.min(waitMs, MAX_WAIT_MS), undefined, { signal }).catch(() => undefined);
      }
    }
  }

  /** A small answer of any final status. */
  get(url: URL, options: RequestOptions = {}): Promise<Document> {
    return this.fetch(url, options, async (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of response.body as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > MAX_DOCUMENT_BYTES)
          fail("install-failed", FAILED, `${displayUrl(url)} gives more than ${MAX_DOCUMENT_BYTES >> 20} MiB.`);
        chunks.push(chunk);
      }
      const header = (name: string): string | undefined => headerOf(response, name);
      return { url: response.url, status: response.status, body: Buffer.concat(chunks), header };
    });
  }

  download(
    url: URL,
    path: string,
    options: RequestOptions & Readonly<{ onProgress?: (received: number, total?: number) => void }>,
  ): Promise<void> {
    return this.fetch(url, options, async (response) => {
      if (response.status !== 200) {
        response.body.destroy();
        refuseStatus(url, response.status);
      }
      const total = Number(headerOf(response, "content-length")) || undefined;
      async function* counted(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
        let [received, reportedAt] = [0, -Infinity];
        for await (const chunk of chunks) {
          received += chunk.length;
          if (received > MAX_UNPACKED_GIB * 2 ** 30)
            fail("install-failed", FAILED, `${displayUrl(url)} gives more than ${MAX_UNPACKED_GIB} GiB.`);
          if (performance.now() - reportedAt >= 1000) {
            reportedAt = performance.now();
            options.onProgress?.(received, total);
          }
          yield chunk;
        }
      }
      await pipeline(response.body, counted, createWriteStream(path));
    });
  }
}
