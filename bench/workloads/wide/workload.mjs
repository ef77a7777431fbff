// Independent groups of 20 files: an index, and 19 counted pages that hold its id.
import { createHash, randomUUID } from "node:crypto";
import { filesWorld } from "../../lib/files.mjs";

const GROUP = 20;
const range = (length) => Array.from({ length }, (_, i) => i);

const groupConfig = (g) => `
resource "local_file" "index_${g}" {
  filename = "out/${g}/index.txt"
  content  = "group ${g}"
}

resource "local_file" "page_${g}" {
  count    = ${GROUP - 1}
  filename = "out/${g}/\${count.index}.txt"
  content  = "page \${count.index} of \${local_file.index_${g}.id}"
}
`;

/** Writes one file and returns its instance as tofu would record it. */
export function instance(t, filename, content) {
  t.write(filename, content);
  const digest = (algorithm, encoding = "hex") => createHash(algorithm).update(content).digest(encoding);
  return {
    schema_version: 0,
    attributes: {
      content,
      content_base64: null,
      content_base64sha256: digest("sha256", "base64"),
      content_base64sha512: digest("sha512", "base64"),
      content_md5: digest("md5"),
      content_sha1: digest("sha1"),
      content_sha256: digest("sha256"),
      content_sha512: digest("sha512"),
      directory_permission: "0777",
      file_permission: "0777",
      filename,
      id: digest("sha1"),
      sensitive_content: null,
      source: null,
    },
    sensitive_attributes: [[{ type: "get_attr", value: "sensitive_content" }]],
  };
}

function groupState(t, g) {
  const resource = (name, instances) => ({
    mode: "managed",
    type: "local_file",
    name,
    provider: 'provider["registry.opentofu.org/hashicorp/local"]',
    instances,
  });
  const index = instance(t, `out/${g}/index.txt`, `group ${g}`);
  const pages = range(GROUP - 1).map((i) => ({
    index_key: i,
    ...instance(t, `out/${g}/${i}.txt`, `page ${i} of ${index.attributes.id}`),
    dependencies: [`local_file.index_${g}`],
  }));
  return [resource(`index_${g}`, [index]), resource(`page_${g}`, pages)];
}

export default (size) => ({
  size,
  prepare(t) {
    const groups = range(size / GROUP);
    t.write("main.tf", groups.map(groupConfig).join(""));
    return {
      ...filesWorld(t, size),
      // tofu takes too long to build the larger sizes, so the files and their state are written directly.
      async build() {
        const resources = groups.flatMap((g) => groupState(t, g));
        const state = {
          version: 4,
          terraform_version: "1.11.5",
          serial: 1,
          lineage: randomUUID(),
          outputs: {},
          resources,
          check_results: null,
        };
        t.write("terraform.tfstate", JSON.stringify(state));
      },
    };
  },
});
