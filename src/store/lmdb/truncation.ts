/** Where a meta page has these, after its header, on a 64-bit machine. */
const AT = { magic: 24, pageSize: 48, lastPage: 144 };
const META_BYTES = AT.lastPage + 8;
const MAGIC = 0xbeefc0de;

/** Reads every row, and changes one without committing, which reads the list of free pages. */
const PROBE = `
const root = require(process.argv[1]).open({ path: process.argv[2], noSubdir: false, encoding: "binary", maxDbs: 64 });
for (const name of [...root.getKeys()]) for (const row of root.openDB({ name }).getRange()) row.value;
root.transactionSync(() => { root.putSync("probe", Buffer.alloc(1e5)); return require(process.argv[1]).ABORT; });
`;

/**
 * Throws if a folder's data file has lost its end. lmdb maps the file into memory, where reading past its end kills
 * the process. A sound file may lack last pages that are free, so one that looks short is read by another process.
 */
export function checkWhole(folder: string, lmdbPath: string): void {
  const file = `${folder}/data.mdb`;
  if (!looksShort(file)) return;
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  if (spawnSync(process.execPath, ["-e", PROBE, lmdbPath, folder], { stdio: "ignore" }).status === 0) return;
  throw new Error(`${file} is cut short. Restore it from a backup, or move it away to begin with no spend.`);
}

function looksShort(file: string): boolean {
  const fs = process.getBuiltinModule("node:fs");
  if (!fs.existsSync(file)) return false;
  const descriptor = fs.openSync(file, "r");
  try {
    const metaAt = (position: number) => {
      const page = Buffer.alloc(META_BYTES);
      fs.readSync(descriptor, page, 0, META_BYTES, position);
      return page;
    };
    const first = metaAt(0);
    if (first.readUInt32LE(AT.magic) !== MAGIC) return false;
    const pageSize = first.readUInt32LE(AT.pageSize);
    const lastPages = [first, metaAt(pageSize)].map((meta) => Number(meta.readBigUInt64LE(AT.lastPage)));
    return fs.fstatSync(descriptor).size < (Math.max(1, ...lastPages) + 1) * Math.max(pageSize, META_BYTES);
  } finally {
    fs.closeSync(descriptor);
  }
}
