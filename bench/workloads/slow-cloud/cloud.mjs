// A front for the local AWS in which every call takes a fixed time, and calls above a fixed rate are throttled.
// It keeps SSM parameters itself: moto's CPU time for so many calls would be measured in place of the engine.
import { createServer, request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { HOME } from "../../../test/trials/lib/aws.mjs";
import { listen } from "../../../test/trials/lib/daemon.mjs";

const CALL_MS = 100;
const CALLS_PER_SECOND = 600;
const BURST = 100;

const failure = (code) => ({ __type: code, message: code });

/** Each action's answer, from its parameters. */
function parameterStore(parameters) {
  const about = (name, answer) => (parameters.has(name) ? answer(parameters.get(name)) : failure("ParameterNotFound"));
  return {
    PutParameter({ Name, Type, Value, Overwrite }) {
      if (parameters.has(Name) && !Overwrite) return failure("ParameterAlreadyExists");
      const ARN = `arn:aws:ssm:${HOME.region}:${HOME.account}:parameter${Name}`;
      const Version = (parameters.get(Name)?.Version ?? 0) + 1;
      parameters.set(Name, { ARN, Name, Type, Value, Version, DataType: "text", Tier: "Standard" });
      return { Version };
    },
    GetParameter: ({ Name }) => about(Name, (Parameter) => ({ Parameter })),
    DescribeParameters({ ParameterFilters }) {
      const names = ParameterFilters?.find(({ Key }) => Key === "Name")?.Values ?? [...parameters.keys()];
      return { Parameters: names.flatMap((name) => parameters.get(name) ?? []) };
    },
    ListTagsForResource: ({ ResourceId }) => about(ResourceId, () => ({ TagList: [] })),
    DeleteParameter: ({ Name }) => about(Name, () => (parameters.delete(Name), {})),
  };
}

/** A token bucket. The function says whether a call is let in. */
function rateLimit() {
  let [tokens, filled] = [BURST, performance.now()];
  return () => {
    const now = performance.now();
    [tokens, filled] = [Math.min(BURST, tokens + ((now - filled) / 1000) * CALLS_PER_SECOND), now];
    if (tokens < 1) return false;
    tokens--;
    return true;
  };
}

/** Points `t.env` at the front, and returns the parameters by name. */
export async function startSlowCloud(t, aws) {
  const parameters = new Map();
  const actions = parameterStore(parameters);
  const admits = rateLimit();
  const front = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const [service, name] = headers["x-amz-target"]?.split(".") ?? [];
    const action = service === "AmazonSSM" && actions[name];
    const isThrottled = action && !admits();
    const [body] = await Promise.all([buffer(incoming).catch(() => undefined), sleep(CALL_MS)]);
    if (!body) return;
    if (action) {
      const answer = isThrottled ? failure("ThrottlingException") : action(JSON.parse(String(body)));
      outgoing.writeHead(answer.__type ? 400 : 200, { "content-type": "application/x-amz-json-1.1" });
      outgoing.end(JSON.stringify(answer));
    } else {
      const relay = (response) => response.pipe(outgoing.writeHead(response.statusCode, response.headers));
      httpRequest(aws.url, { method, path: url, headers }, relay)
        .on("error", () => outgoing.destroy())
        .end(body);
    }
  });
  t.env.AWS_ENDPOINT_URL = `http://127.0.0.1:${await listen(t, front)}`;
  return parameters;
}
