const FORMULA = /^[\t\r]|^\s*[=+\-@＝＋－＠]/;
const NUMBER = /^-\d+(\.\d+)?$/;

/** A leading apostrophe makes a spreadsheet show text that it would otherwise run. */
export const asText = (cell: string): string => (FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell);
