import { loadCliConfig, type CliConfig } from "../config/user/cli-config.js";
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

export const DOWNLOADS_AT_ONCE = 8;
