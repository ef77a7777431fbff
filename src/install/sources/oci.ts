import { refuseSource } from "../downloader.js";
import type { Installation } from "../installation.js";
import { IMAGE_MANIFEST, OciRepository, type OciArchive } from "../oci/repository.js";

const MODULE_PACKAGE = "application/vnd.opentofu.modulepkg";

/** For `oci://HOST/REPOSITORY`, with `tag` or `digest` in the query. */
export async function findOciArchive(url: URL, installation: Installation): Promise<OciArchive> {
  const [[name, reference] = ["tag", "latest"], ...others] = url.searchParams;
  const isDigest = reference.includes(":");
  if (url.protocol !== "oci:" || others.length > 0 || name !== (isDigest ? "digest" : "tag")) {
    const detail =
      'An OCI source is written as oci://HOST/REPOSITORY, with either "?tag=NAME" or "?digest=sha256:HEX".';
    refuseSource(detail);
  }
  const repository = new OciRepository(url.host + url.pathname, installation);
  const manifest = await repository.manifest(reference, IMAGE_MANIFEST, MODULE_PACKAGE);
  return repository.archiveIn(manifest ?? repository.refuse(`has no ${reference}`));
}
