import { batchRows } from "./batch/rows.js";
import { gatewayRows } from "./gateway/rows.js";
import { matrixRows } from "./matrix/rows.js";
import { outageRows } from "./outages/rows.js";
import { overheadRows } from "./overhead/rows.js";

/** Every row, by the name of its group. */
export const groups = {
  outages: outageRows,
  overhead: overheadRows,
  gateway: gatewayRows,
  batch: batchRows,
  matrix: matrixRows,
};
export const rows = Object.values(groups).flat();
