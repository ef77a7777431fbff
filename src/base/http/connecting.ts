import { getDefaultAutoSelectFamilyAttemptTimeout, setDefaultAutoSelectFamilyAttemptTimeout } from "node:net";

const EACH_ADDRESS_MS = 1500;

/**
 * Node gives up on each of a host's addresses but the last after 250 ms, which is less than a long round trip.
 * This raises the default of the process, since the SDKs open their own sockets.
 */
export function allowSlowConnections(): void {
  setDefaultAutoSelectFamilyAttemptTimeout(Math.max(getDefaultAutoSelectFamilyAttemptTimeout(), EACH_ADDRESS_MS));
}
