import type { NetConnectOpts } from "node:net";
import type { Channel } from "../grpc/channel.js";
import type { Protocol } from "../locator.js";
import type { CallLog } from "./calls/call-log.js";

export const START_LIMIT_MS = 60_000;

/** A connection to a provider, and the process behind it when that is ours. */
export interface Plugin {
  readonly channel: Channel;
  readonly protocol: Protocol;
  /** None for an attached provider. */
  readonly pid: number | undefined;
  readonly callLog: CallLog | undefined;
  /** How the process ended, with the end of its log. */
  explainLoss(): Promise<string>;
  close(): Promise<void>;
}

/** Nothing for a TCP address without a valid port. */
export function socketAddress(network: string, address: string): NetConnectOpts | undefined {
  if (network === "unix") return { path: address };
  const [, host, digits] = /^\[?(.*?)\]?:(\d+)$/.exec(address) ?? [];
  const port = Number(digits);
  return port > 0 && port < 65_536 ? { host, port, noDelay: true } : undefined;
}

/** Waits for the server's first word. The channel is closed if none comes in time, or the run ends first. */
export async function connected(channel: Channel, signal: AbortSignal): Promise<void> {
  const abort = (): void => channel.close("the run ended first");
  const timer = setTimeout(() => channel.close("it said nothing for a minute"), START_LIMIT_MS);
  signal.addEventListener("abort", abort);
  await channel.ready;
  signal.removeEventListener("abort", abort);
  clearTimeout(timer);
}
