// The API of HCP Terraform, as far as state with local execution needs it.
import { createHash, randomUUID } from "node:crypto";
import { createServer } from "node:https";
import { answering, type Answer, type Asked, type Servers } from "./servers.js";

type Version = { id: string; serial: number; lineage: string; createdAt?: string; state: Buffer; outputs: unknown };
type Workspace = {
  id: string;
  name: string;
  tags: string[];
  mode: string;
  lock?: string;
  version?: Version;
  hidesState?: boolean;
};

/** Small, so that every listing needs its pages. */
const PAGE_SIZE = 1;

const refusal = (status: number, title: string): Answer => [status, { errors: [{ status: String(status), title }] }];
const NOT_FOUND = refusal(404, "not found");

export async function startCloud(servers: Servers, { organization, token }: { organization: string; token: string }) {
  const workspaces = new Map<string, Workspace>();
  const tls = servers.certificate();

  function add(name: string, rest: Partial<Workspace> = {}) {
    const workspace = { id: `ws-${randomUUID().slice(0, 8)}`, name, tags: [], mode: "local", ...rest };
    workspaces.set(name, workspace);
    return workspace;
  }

  const describe = ({ id, name, tags, mode, lock, version }: Workspace) => ({
    id,
    type: "workspaces",
    attributes: {
      name,
      "tag-names": tags,
      "execution-mode": mode,
      operations: mode !== "local",
      "terraform-version": "latest",
      locked: lock !== undefined,
      "locked-reason": lock,
      permissions: { "can-queue-run": true, "can-force-delete": true },
    },
    relationships: { "current-state-version": { data: version ? { id: version.id, type: "state-versions" } : null } },
  });

  function list(query: URLSearchParams): Answer {
    const tags = query.get("search[tags]")?.split(",") ?? [];
    const found = [...workspaces.values()].filter(
      (one) => one.name.includes(query.get("search[name]") ?? "") && tags.every((tag) => one.tags.includes(tag)),
    );
    const [page, pages] = [Number(query.get("page[number]") ?? 1), Math.ceil(found.length / PAGE_SIZE)];
    const pagination = { "current-page": page, "next-page": page < pages ? page + 1 : null, "total-pages": pages };
    return [200, { data: found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(describe), meta: { pagination } }];
  }

  function current({ id, version }: Workspace, status: number): Answer {
    const attributes = {
      serial: version!.serial,
      "created-at": version!.createdAt,
      "hosted-state-download-url": `https://${host}/api/v2/workspaces/${id}/download`,
    };
    return [status, { data: { id: version!.id, type: "state-versions", attributes } }];
  }

  function addVersion(workspace: Workspace, attributes: Record<string, never>): Answer {
    const { serial, lineage, md5, force, state: encoded, "json-state-outputs": outputs } = attributes;
    // This answer makes OpenTofu send the state in the request, and not to an address of its own.
    if (!encoded) return refusal(422, "param is missing or the value is empty: state");
    const [state, before] = [Buffer.from(encoded, "base64"), workspace.version];
    if (workspace.lock === undefined) return refusal(409, "the workspace must be locked");
    if (md5 !== createHash("md5").update(state).digest("hex")) return refusal(422, "the MD5 does not match");
    if (before && !force && (lineage !== before.lineage || serial! <= before.serial)) return refusal(409, "conflict");
    const decoded = outputs && JSON.parse(Buffer.from(outputs, "base64").toString());
    workspace.version = {
      id: `sv-${randomUUID()}`,
      serial: serial!,
      lineage: lineage!,
      state,
      outputs: decoded,
      createdAt: new Date().toISOString(),
    };
    return current(workspace, 201);
  }

  function answer({ method, url, headers, body }: Asked): Answer {
    if (url.pathname === "/.well-known/terraform.json") {
      return [200, { "tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/", "state.v2": "/api/v2/" }];
    }
    if (headers.authorization !== `Bearer ${token}`) return refusal(401, "unauthorized");
    const path = url.pathname.replace("/api/v2/", "").replace(`organizations/${organization}/`, "own/");
    const document = JSON.parse(body.toString() || "{}");
    switch (`${method} ${path}`) {
      case "GET ping":
        return [204, undefined, { "tfp-api-version": "2.6" }];
      case "GET own/entitlement-set":
        return [200, { data: { id: "org-1", type: "entitlement-sets", attributes: { operations: true } } }];
      case "GET own/workspaces":
        return list(url.searchParams);
      case "POST own/workspaces": {
        const { attributes, relationships } = document.data;
        if (workspaces.has(attributes.name)) return refusal(422, "the name is taken");
        const tags = relationships?.tags?.data?.map((tag: { attributes: { name: string } }) => tag.attributes.name);
        return [201, { data: describe(add(attributes.name, { tags: tags ?? [] })) }];
      }
    }
    const [, own, key, action = ""] = /^(own\/)?workspaces\/([^/]+)\/?(.*)$/.exec(path) ?? [];
    const workspace = [...workspaces.values()].find(({ id, name }) => key === (own ? name : id));
    if (!workspace) return NOT_FOUND;
    switch (`${method} ${action}`.trim()) {
      case "GET":
      case "PATCH":
        break;
      case "DELETE":
        return (workspaces.delete(workspace.name), [204]);
      case "GET current-state-version":
        return workspace.version && !workspace.hidesState ? current(workspace, 200) : NOT_FOUND;
      case "GET download":
        return [200, workspace.version?.state];
      case "POST state-versions":
        return addVersion(workspace, document.data.attributes);
      case "POST actions/lock":
        if (workspace.lock !== undefined) return refusal(409, "the workspace is already locked");
        workspace.lock = document.reason ?? document.data?.attributes?.reason ?? "";
        break;
      case "POST actions/unlock":
      case "POST actions/force-unlock":
        if (workspace.lock === undefined) return refusal(409, "the workspace is already unlocked");
        workspace.lock = undefined;
        break;
      default:
        return NOT_FOUND;
    }
    return [200, { data: describe(workspace) }];
  }

  const host: string = `127.0.0.1:${await servers.listen(createServer(tls, answering(answer)))}`;
  return { host, certFile: tls.certFile, workspaces, add };
}
