import { connect, type ConnectionOptions } from "node:tls";
import { Channel } from "../../grpc/channel.js";
import type { Credentials } from "./certificate.js";

/** Connects with mutual TLS to the holder of one certificate, given as DER, and to nobody else. */
export function pinnedChannel(address: ConnectionOptions, client: Credentials, expected: Buffer): Channel {
  // The handshake proves that the server holds its certificate's key, so comparing the certificate is the whole check.
  // Naming it as an authority would make Node parse all its public ones first, which takes longer than the handshake.
  const options = { ...address, ...client, ca: [], rejectUnauthorized: false, ALPNProtocols: ["h2"] };
  const channel: Channel = new Channel((onread) => {
    const socket = connect({ ...options, ...{ onread } });
    return socket.once("secureConnect", () => {
      if (!socket.getPeerX509Certificate()?.raw.equals(expected)) channel.close("wrong certificate");
    });
  });
  return channel;
}
