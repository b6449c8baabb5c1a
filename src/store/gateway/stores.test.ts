import { describe } from "vitest";
import { callLogContract } from "../../../test/support/call-log-contract.js";
import { temporaryFolder } from "../../../test/support/spend-entries.js";

describe("in memory", () => callLogContract(() => "memory"));
describe("in a folder", () => callLogContract(temporaryFolder));
