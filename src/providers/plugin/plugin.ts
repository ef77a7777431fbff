import { connect, type NetConnectOpts } from "node:net";
import { fail } from "../../diagnostics/diagnostic.js";
import { Channel } from "../grpc/channel.js";
import type { AttachedProvider } from "../locator.js";
import type { CallLog } from "./call-log.js";

export type Protocol = 5 | 6;

export const isProtocol = (version: number | undefined): version is Protocol => version === 5 || version === 6;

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

export function socketAddress(network: string, address: string): NetConnectOpts {
  if (network === "unix") return { path: address };
  const colon = address.lastIndexOf(":");
  return {
    host: address.slice(0, colon).replace(/^\[|\]$/g, ""),
    port: Number(address.slice(colon + 1)),
    noDelay: true,
  };
}

/** Connects to a provider that someone else runs. Closing leaves it running. */
export async function attach({ source, protocol, network, address }: AttachedProvider): Promise<Plugin> {
  const refuse: (why: string) => never = (why) =>
    fail("Cannot attach to the provider", `TF_REATTACH_PROVIDERS places ${source} at ${address}, but ${why}.`);
  if (!isProtocol(protocol)) refuse(`gives protocol ${protocol}, and rewild speaks 5 and 6`);
  const target = socketAddress(network, address);
  if ("port" in target && !(target.port > 0 && target.port < 65_536)) refuse("that address has no valid port");
  const channel = new Channel((onread) => connect({ ...target, onread }));
  await channel.ready;
  if (channel.failure) refuse(`it does not answer there: ${channel.failure.message}`);
  return {
    channel,
    protocol,
    pid: undefined,
    callLog: undefined,
    explainLoss: () => Promise.resolve(`The connection to ${address} ended.`),
    close: () => Promise.resolve(channel.close("rewild detached from the provider")),
  };
}
