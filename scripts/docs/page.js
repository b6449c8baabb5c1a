import { readFileSync } from "node:fs";

/** @typedef {{ page: string, line: number, language: string, code: string }} Sample `line` is that of its fence. */
/** @typedef {{ path: string, prose: string, samples: Sample[] }} Page `prose` has blank lines in place of samples. */

const FENCED = /^( *)```(\w*).*\n([\s\S]*?)^\1```$/gm;

/**
 * @param {string} text
 * @param {number} offset
 */
export const lineAt = (text, offset) => text.slice(0, offset).split("\n").length;

/**
 * @param {string} path
 * @returns {Page}
 */
export function readPage(path) {
  const text = readFileSync(path, "utf8").replaceAll("\r\n", "\n");
  const samples = [...text.matchAll(FENCED)].map(({ index, 2: language = "", 3: code = "" }) => ({
    page: path,
    line: lineAt(text, index),
    language,
    code,
  }));
  return { path, samples, prose: text.replace(FENCED, (sample) => sample.replace(/.+/g, "")) };
}
