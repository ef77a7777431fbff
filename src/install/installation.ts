import { errorsOf, throwErrors } from "../base/errors.js";
import { loadCliConfig, type CliConfig } from "../config/cli-config.js";
import type { Workplace } from "./catalog.js";
import { Downloader } from "./downloader.js";
import type { InstallEvent } from "./events.js";
import { Services } from "./services.js";

export type InstallOptions = Workplace & Readonly<{ emit: (event: InstallEvent) => void; signal?: AbortSignal }>;

/** What all the downloads of one run share. */
export type Installation = InstallOptions & Readonly<{ cliConfig: CliConfig; services: Services }>;

const DEFAULT_TIMEOUT_SECONDS = 30;

export function openInstallation(options: InstallOptions): Installation {
  const { dir, env, signal } = options;
  const cliConfig = loadCliConfig(options);
  const silenceMs = (cliConfig.registryTimeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const http = new Downloader({ dir, env, tls: {}, signal, silenceMs });
  return { ...options, cliConfig, services: new Services(http, cliConfig, env) };
}

const PARALLEL_DOWNLOADS = 8;

/** Works on several items at once, lets every one finish, and then throws all their errors together. */
export async function forEachAtOnce<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  const queue = [...items].entries();
  const failures: [number, unknown][] = [];
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) await work(item).catch((error) => failures.push([index, error]));
  };
  await Promise.all(Array.from({ length: PARALLEL_DOWNLOADS }, worker));
  throwErrors(failures.sort(([a], [b]) => a - b).flatMap(([, error]) => errorsOf(error)));
}
