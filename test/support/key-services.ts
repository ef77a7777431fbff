// AWS KMS, Cloud KMS, Key Vault and OpenBao's transit engine, as far as a key provider needs them. Written from their
// references, and reached only through their own proxy, which connects to nothing else.
import { randomBytes, randomUUID } from "node:crypto";
import { createServer, type RequestListener } from "node:http";
import { createSecureServer } from "node:http2";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { answering, type Answer, type Asked, type Servers } from "./servers.js";

export const TOKEN = "of-the-team";
const LOGIN = "https://login.keys.test";

export async function startKeyServices(running: Servers) {
  const service = { isDown: false, calls: [] as string[] };
  const kept = new Map<string, { key: Buffer; context: string }>();
  const wrap = (key: Buffer, context: unknown = "") => {
    // With bytes whose base64 differs between its two spellings.
    const handle = Buffer.concat([Buffer.of(0xfb, 0xff), randomBytes(8)]);
    kept.set(handle.toString("hex"), { key, context: JSON.stringify(context) });
    service.calls.push("wrap");
    return handle;
  };
  const unwrap = (handle: Buffer, context: unknown = "") => {
    const found = kept.get(handle.toString("hex"));
    service.calls.push("unwrap");
    return found?.context === JSON.stringify(context) ? found.key : Buffer.alloc(0);
  };
  const bytes = (text: string) => Buffer.from(text, "base64");

  function aws(target: string, data: Record<string, string>): Answer {
    if (target.endsWith("Decrypt"))
      return [200, { Plaintext: unwrap(bytes(data.CiphertextBlob!), data.EncryptionContext).toString("base64") }];
    const key = randomBytes(data.KeySpec === "AES_128" ? 16 : 32);
    return [
      200,
      { Plaintext: key.toString("base64"), CiphertextBlob: wrap(key, data.EncryptionContext).toString("base64") },
    ];
  }

  function azure(path: string, { alg, value, iv }: Record<string, string>): Answer {
    if (/[+/]/.test(value!)) return [400];
    if (path === "/keys/main/v7/decrypt")
      return [200, { value: unwrap(bytes(value!), [alg, iv]).toString("base64url") }];
    const made = alg!.endsWith("GCM") ? "-_8" : undefined;
    return [
      200,
      {
        kid: "https://team.vault.keys.test/keys/main/v7",
        value: wrap(bytes(value!), [alg, made]).toString("base64url"),
        iv: made,
      },
    ];
  }

  function openbao(path: string, data: Record<string, string>): Answer {
    if (path === "/v1/transit/decrypt/main")
      return [200, { data: { plaintext: unwrap(bytes(data.ciphertext!.slice(9))).toString("base64") } }];
    const key = randomBytes(Number(data.bits) / 8);
    return [
      200,
      { data: { plaintext: key.toString("base64"), ciphertext: `vault:v1:${wrap(key).toString("base64")}` } },
    ];
  }

  function answer({ url: { hostname, pathname: path }, headers, body }: Asked): Answer {
    if (path.startsWith("/metadata/")) {
      const authentication = { loginEndpoint: LOGIN, audiences: [LOGIN] };
      return [200, { name: "own", authentication, resourceManager: LOGIN, suffixes: { storage: "keys.test" } }];
    }
    if (path.endsWith("/openid-configuration"))
      return [
        200,
        {
          issuer: `${LOGIN}/adfs`,
          token_endpoint: `${LOGIN}/adfs/token`,
          authorization_endpoint: `${LOGIN}/adfs/authorize`,
          jwks_uri: `${LOGIN}/keys`,
        },
      ];
    if (path.endsWith("/token")) {
      const isForVault = new URLSearchParams(body.toString())
        .get("scope")
        ?.includes("https://vault.keys.test/.default");
      return [200, { token_type: "Bearer", expires_in: 3600, access_token: isForVault ? TOKEN : randomUUID() }];
    }
    const signedIn = `${headers.authorization} ${headers["x-vault-token"]}`;
    if (service.isDown || !signedIn.includes(TOKEN)) {
      const challenge = `Bearer authorization="${LOGIN}/adfs", resource="https://vault.keys.test"`;
      return [401, { errors: [`no access for ${signedIn}`] }, { "www-authenticate": challenge }];
    }
    const data = JSON.parse(body.toString());
    if (headers["x-amz-target"]) return aws(String(headers["x-amz-target"]), data);
    if (hostname.startsWith("team.")) return azure(path, data);
    if (path.endsWith(":encrypt")) return [200, { ciphertext: wrap(bytes(data.plaintext)).toString("base64") }];
    if (path.endsWith(":decrypt")) return [200, { plaintext: unwrap(bytes(data.ciphertext)).toString("base64") }];
    return openbao(path, data);
  }

  /** OpenTofu speaks gRPC to Cloud KMS. Both requests have the name and then the bytes, each shorter than 128. */
  const listener: RequestListener = async (request, response) => {
    request.headers.host ??= String(request.headers[":authority"]);
    if (!request.headers["content-type"]?.includes("grpc")) return answering(answer)(request, response);
    const message = (await buffer(request)).subarray(5);
    const given = message.subarray(message[1]! + 4);
    const [tag, result] = request.url!.endsWith("Encrypt") ? [0x12, wrap(given)] : [0x0a, unwrap(given)];
    response.writeHead(200, { "content-type": "application/grpc" }).addTrailers({ "grpc-status": "0" });
    response.end(Buffer.concat([Buffer.of(0, 0, 0, 0, result.length + 2, tag, result.length), result]));
  };

  const tls = running.certificate(
    "login.keys.test",
    "kms.keys.test",
    "team.vault.keys.test",
    "cloudkms.googleapis.com",
  );
  const server = Object.assign(createSecureServer({ ...tls, allowHTTP1: true }, listener as never), {
    closeAllConnections() {},
  });
  const port = await running.listen(server as never);
  const proxy = createServer().on("connect", (_request, near) => {
    const far = connect(port, "127.0.0.1", () => near.write("HTTP/1.1 200 OK\r\n\r\n"));
    near
      .on("error", () => far.destroy())
      .pipe(far.on("error", () => near.destroy()))
      .pipe(near);
  });
  const env = { HTTPS_PROXY: `http://127.0.0.1:${await running.listen(proxy)}`, SSL_CERT_FILE: tls.certFile };
  return Object.assign(service, { env });
}
