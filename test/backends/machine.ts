// The cloud SDKs read the process's environment, and ask a metadata address when they find no credentials there.
import { createServer } from "node:http";
import { afterAll, beforeAll, beforeEach, vi } from "vitest";
import { answering, type Answer, type Asked, type Servers } from "../support/servers.js";

const CLOUD_VARIABLE = /^(AWS|AZURE|GOOGLE|GCLOUD|GCE|METADATA|MSI|IDENTITY|IMDS)_|_PROXY$/i;

/**
 * Takes every real sign-in out of the process for one test file, and points each metadata address at a server on
 * loopback. That server knows nothing until a test replaces `answer`. `env` does the same for a child process.
 */
export function standInForMachine(running: Servers) {
  const machine = {
    url: "",
    env: {} as Record<string, string>,
    requests: [] as Asked[],
    answer: (() => undefined) as (asked: Asked) => Answer | undefined,
  };
  beforeAll(async () => {
    const answer = (asked: Asked): Answer => (machine.requests.push(asked), machine.answer(asked) ?? [404]);
    const host = `127.0.0.1:${await running.listen(createServer(answering(answer)))}`;
    machine.url = `http://${host}`;
    machine.env = {
      AWS_EC2_METADATA_SERVICE_ENDPOINT: machine.url,
      AZURE_POD_IDENTITY_AUTHORITY_HOST: machine.url,
      GCE_METADATA_HOST: host,
    };
    for (const name of Object.keys(process.env)) if (CLOUD_VARIABLE.test(name)) vi.stubEnv(name, undefined);
    const ownEnv = {
      ...machine.env,
      HOME: running.dir,
      // These catch the addresses that are built into the SDKs.
      AWS_ENDPOINT_URL: machine.url,
      HTTPS_PROXY: machine.url,
      NO_PROXY: "127.0.0.1",
    };
    for (const [name, value] of Object.entries(ownEnv)) vi.stubEnv(name, value);
  });
  beforeEach(() => void Object.assign(machine, { requests: [], answer: () => undefined }));
  afterAll(() => void vi.unstubAllEnvs());
  return machine;
}
