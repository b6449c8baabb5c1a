import { existsSync, statSync, unwatchFile, watchFile } from "node:fs";

/** Polling also sees an editor's rename and Kubernetes' swap of a link, which file events miss. */
const POLL_MS = 150;
/** A file that is still being written may be valid, and lack its keys or budgets. */
const SETTLED_MS = 400;

/** Notes how a file is now. The watch that it returns also sees a change that is made before it begins. */
export function prepareWatch(path: string): (onChange: () => void) => () => void {
  const before = versionOf(path);
  return (onChange) => {
    let settling: NodeJS.Timeout | undefined;
    let wasFile = before !== undefined;
    const changed = () => {
      clearTimeout(settling);
      settling = setTimeout(onChange, SETTLED_MS);
    };
    watchFile(path, { interval: POLL_MS }, (stats) => {
      // Node also calls for a file that is missing from the start, and for a pipe, which cannot be read twice.
      if (wasFile || stats.isFile()) changed();
      wasFile = stats.isFile();
    });
    if (versionOf(path) !== before) changed();
    return () => {
      clearTimeout(settling);
      unwatchFile(path);
    };
  };
}

function versionOf(path: string): number | undefined {
  const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return stats?.isFile() ? stats.ctimeMs : undefined;
}
