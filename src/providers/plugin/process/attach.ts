import { connect } from "node:net";
import { fail } from "../../../base/diagnostic.js";
import { Channel } from "../../grpc/channel.js";
import type { AttachedProvider } from "../../locator.js";
import { connected, socketAddress, type Plugin } from "../plugin.js";

/** Connects to a provider that someone else runs. Closing leaves it running. */
export async function attach(provider: AttachedProvider, signal: AbortSignal): Promise<Plugin> {
  const { source, protocol, network, address } = provider;
  const refuse = (why: string): never =>
    fail(
      "provider-not-started",
      "Cannot attach to the provider",
      `TF_REATTACH_PROVIDERS places ${source} at ${address}, but ${why}.`,
    );
  const target = socketAddress(network, address) ?? refuse("that address has no valid port");
  const channel = new Channel((onread) => connect({ ...target, onread }));
  await connected(channel, signal);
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
