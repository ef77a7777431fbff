import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { fail } from "../base/diagnostic.js";
import {
  sendRequest,
  streamRequest,
  type HttpOptions,
  type HttpRequest,
  type HttpResponse,
} from "../base/http/client.js";
import { describeUrl } from "../base/http/url.js";
import { COMPATIBLE_VERSION } from "../base/version.js";
import { MAX_UNPACKED_GIB } from "./archives/archive.js";

const FAILURE = { code: "install-failed", summary: "Download failed" } as const;
const MAX_DOCUMENT_BYTES = 32 << 20;

type RequestOptions = Readonly<{ authorization?: string; headers?: HttpRequest["headers"]; retries?: number }>;

export function refuseStatus(url: URL, status: number): never {
  const advice = status === 401 || status === 403 ? ` Check the credentials for ${url.host}.` : "";
  return fail(FAILURE.code, FAILURE.summary, `${describeUrl(url)} answered with status ${status}.${advice}`);
}

function requestFor(url: URL, { authorization, headers }: RequestOptions): HttpRequest {
  const all = { "x-terraform-version": COMPATIBLE_VERSION, ...headers, ...(authorization && { authorization }) };
  return { method: "GET", url, headers: all };
}

export class Downloader {
  constructor(private readonly common: Pick<HttpOptions, "dir" | "env" | "tls" | "signal" | "silenceMs">) {}

  private options({ retries = 3 }: RequestOptions, maxBytes: number): HttpOptions {
    const retry = { times: retries, leastWaitMs: 250, mostWaitMs: 30_000 };
    return { ...this.common, retry, maxBytes, failure: FAILURE };
  }

  /** A small answer of any status. */
  get(url: URL, options: RequestOptions = {}): Promise<HttpResponse> {
    return sendRequest(requestFor(url, options), this.options(options, MAX_DOCUMENT_BYTES));
  }

  /** Sent once, since a code or a token in the form may be good for one use. */
  post(url: URL, form: Readonly<Record<string, string>>): Promise<HttpResponse> {
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const body = Buffer.from(new URLSearchParams(form).toString());
    return sendRequest({ method: "POST", url, headers, body }, this.options({ retries: 0 }, MAX_DOCUMENT_BYTES));
  }

  download(
    url: URL,
    path: string,
    options: RequestOptions & Readonly<{ onProgress?: (received: number, total?: number) => void }>,
  ): Promise<void> {
    const http = this.options(options, MAX_UNPACKED_GIB * 2 ** 30);
    return streamRequest(requestFor(url, options), http, async ({ status, headers, body }) => {
      if (status !== 200) refuseStatus(url, status);
      async function* counted(): AsyncIterable<Buffer> {
        let [received, reportedAt] = [0, -Infinity];
        for await (const chunk of body) {
          received += chunk.length;
          if (performance.now() - reportedAt >= 1000) {
            reportedAt = performance.now();
            options.onProgress?.(received, Number(headers["content-length"]) || undefined);
          }
          yield chunk;
        }
      }
      await pipeline(counted, createWriteStream(path));
    });
  }
}

export function refuseSource(detail: string): never {
  return fail("unsupported", "Unsupported module source", detail);
}
