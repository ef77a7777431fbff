import { shortSource } from "../addresses/provider.js";
import type { InstallEvent } from "../install/events.js";
import { printable } from "./text.js";

const PHASES = { modules: "modules", backend: "the backend", providers: "provider plugins" } as const;

const mebibytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(0);

const signature = (keyId: string | undefined): string => (keyId ? ` (signed, key ID ${keyId})` : "");

function describe(event: InstallEvent): string {
  switch (event.type) {
    case "install-phase":
      return `Initializing ${PHASES[event.phase]}...`;
    case "install-module":
      return `- ${event.key}${event.version ? ` v${event.version}` : ""} in ${event.dir}`;
    case "install-provider-start":
      return `- Installing ${shortSource(event.source)} v${event.version}...`;
    case "install-download": {
      const total = event.total ? ` of ${mebibytes(event.total)}` : "";
      return `- Downloading ${shortSource(event.source)}: ${mebibytes(event.received)}${total} MiB`;
    }
    case "install-provider": {
      const provider = `${shortSource(event.source)} v${event.version}`;
      if (event.origin === "present") return `- Using previously-installed ${provider}`;
      if (event.origin === "cache") return `- Using ${provider} from the plugin cache`;
      return `- Installed ${provider}${signature(event.signedBy)}`;
    }
    case "install-package":
      return `- Retrieved ${shortSource(event.source)} v${event.version} for ${event.platform}${signature(event.signedBy)}`;
    case "install-lock-file":
      return `${event.created ? "Created" : "Updated"} .terraform.lock.hcl. Commit it, so that later runs use the same providers.`;
  }
}

export function installMessage(event: InstallEvent): string {
  return printable(describe(event));
}
