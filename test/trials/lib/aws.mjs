// A local AWS: moto, behind a front that records requests, injects faults and adds refusals.
import { createServer, request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { inventory, texts } from "./aws-inventory.mjs";
import { mends } from "./aws-quirks.mjs";
import { realRefusal } from "./aws-refusals.mjs";
import { freePort, listen, startDaemon } from "./daemon.mjs";
import { bin } from "./tools.mjs";
import { SetupError } from "./trial.mjs";

export const HOME = { account: "123456789012", region: "us-east-1" };
const QUERY_VERSIONS = { ec2: "2016-11-15", iam: "2010-05-08", sts: "2011-06-15", sns: "2010-03-31" };
const JSON_TARGETS = { sqs: "AmazonSQS", ssm: "AmazonSSM", logs: "Logs_20140328", dynamodb: "DynamoDB_20120810" };

/** The environment that signs in to an account and region. The access key names the account; an assumed role is in its ARN's. */
export const signIn = ({ account = HOME.account, region = HOME.region } = {}) => ({
  AWS_ACCESS_KEY_ID: `ACCOUNT${account}`,
  AWS_SECRET_ACCESS_KEY: "not-a-secret",
  AWS_REGION: region,
});

/**
 * Points `t.env` at a fresh AWS and returns its handle. `where` is an optional `{ account, region }`.
 * - `alive(where)`: every object made since the start, as `{ type, id }` with the type and id that state uses.
 * - `call(service, action, params, where)`: acts out of band and returns the response text.
 * - `rest(service, method, path, body, where)`: the same for S3 and other REST services.
 * - `requests`: what the providers sent, as `{ service, action, params, method, path, account, region, agent, status }`.
 * - `intercept(hook)`: `await hook(request, forward)` sees each request first. It may return
 *   `{ status, code, message }` to answer with that error, and may `await forward()` to let it take effect first.
 *   Returns a function that removes the hook.
 */
export async function startAws(t) {
  const port = await freePort();
  const send = (method, path, headers, body) =>
    new Promise((resolve, reject) => {
      httpRequest({ host: "127.0.0.1", port, method, path, headers, agent: false }, (response) =>
        buffer(response).then(
          (body) => resolve({ status: response.statusCode, headers: response.headers, body }),
          reject,
        ),
      )
        .on("error", reject)
        .end(body);
    });
  await startDaemon(t, bin("moto_server"), ["--host", "127.0.0.1", "--port", String(port)], {
    env: { AWS_EC2_METADATA_DISABLED: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "false" },
    ready: () => send("GET", "/moto-api/", {}),
  });

  const hooks = new Set();
  const assumedKeys = new Map();
  const aws = {
    requests: [],
    alive: (where) => inventory(aws, where),
    intercept: (hook) => (hooks.add(hook), () => hooks.delete(hook)),
    async rest(service, method, path, body = "", where = {}, headers = {}) {
      const { account, region } = { ...HOME, ...where };
      const response = await send(
        method,
        path,
        {
          host,
          authorization: `AWS4-HMAC-SHA256 Credential=ACCOUNT${account}/20200101/${region}/${service}/aws4_request, Signature=0`,
          "x-moto-account-id": account,
          "content-length": Buffer.byteLength(body),
          ...headers,
        },
        body,
      );
      if (response.status >= 300)
        throw new SetupError(`${service} answered ${response.status}: ${response.body}`.replace(/\s+/g, " "));
      return response.body.toString();
    },
    call(service, action, params = {}, where) {
      if (JSON_TARGETS[service]) {
        const headers = {
          "content-type": "application/x-amz-json-1.0",
          "x-amz-target": `${JSON_TARGETS[service]}.${action}`,
        };
        return aws.rest(service, "POST", "/", JSON.stringify(params), where, headers);
      }
      const form = new URLSearchParams({ Action: action, Version: QUERY_VERSIONS[service], ...params });
      return aws.rest(service, "POST", "/", String(form), where, {
        "content-type": "application/x-www-form-urlencoded",
      });
    },
  };

  async function answer(incoming) {
    const body = await buffer(incoming);
    const request = describe(incoming, body, assumedKeys);
    aws.requests.push(request);
    const { expect, "transfer-encoding": _, ...kept } = incoming.headers;
    const headers = { ...kept, "content-length": body.length, "x-moto-account-id": request.account };
    let forwarded;
    const forward = () => (forwarded ??= send(incoming.method, request.path, headers, body));
    let fault;
    for (const hook of [...hooks, ...mends(aws)]) fault ??= await hook(request, forward);
    fault ??= forwarded ? undefined : await realRefusal(aws, request);
    const response = fault ? errorResponse(request, fault) : await forward();
    request.status = response.status;
    if (request.action === "AssumeRole")
      assumedKeys.set(texts(String(response.body), "AccessKeyId")[0], request.params.RoleArn.split(":")[4]);
    return response;
  }

  const front = createServer((incoming, outgoing) =>
    answer(incoming).then(
      ({ status, headers, body }) => outgoing.writeHead(status, headers).end(body),
      (error) => outgoing.writeHead(502).end(String(error)),
    ),
  );
  const host = `127.0.0.1:${await listen(t, front)}`;
  aws.url = `http://${host}`;
  // The front is also the proxy, and opens no tunnels, so a request for any other host name ends here.
  Object.assign(t.env, signIn(), {
    AWS_ENDPOINT_URL: aws.url,
    HTTP_PROXY: aws.url,
    HTTPS_PROXY: aws.url,
    NO_PROXY: "127.0.0.1",
  });
  return aws;
}

function describe({ method, url, headers }, body, assumedKeys) {
  const [, key = "", region = HOME.region, service = "s3"] =
    /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)/.exec(headers.authorization ?? "") ?? [];
  const account = /^ACCOUNT(\d{12})$/.exec(key)?.[1] ?? assumedKeys.get(key) ?? HOME.account;
  const path = url.replace(/^http:\/\/[^/]+/, "");
  const target = headers["x-amz-target"];
  let params = {};
  if (target) params = JSON.parse(String(body) || "{}");
  else if (headers["content-type"]?.includes("x-www-form-urlencoded"))
    params = Object.fromEntries(new URLSearchParams(String(body)));
  const action = target?.split(".")[1] ?? params.Action ?? method;
  return { service, action, params, method, path, account, region, agent: headers["user-agent"] };
}

function errorResponse({ service }, { status = 400, code, message = code }) {
  if (JSON_TARGETS[service]) {
    return {
      status,
      headers: { "content-type": "application/x-amz-json-1.0" },
      body: JSON.stringify({ __type: code, message }),
    };
  }
  const error = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  const bodies = { ec2: `<Response><Errors>${error}</Errors></Response>`, s3: error };
  return {
    status,
    headers: { "content-type": "text/xml" },
    body: bodies[service] ?? `<ErrorResponse>${error}</ErrorResponse>`,
  };
}
