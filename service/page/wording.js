/** @file Turns figures, times and keys into text. */

/** @import {Figure} from "./types.js" */

export const NOT_MEASURED = "not measured";

const numbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

/** @type {(value: Figure) => string} */
export const count = (value) => (value === null ? NOT_MEASURED : numbers.format(value));

/**
 * Rounds down, so that 100% means all.
 * @type {(ratio: Figure) => string}
 */
export const percent = (ratio) => (ratio === null ? NOT_MEASURED : `${count(Math.floor(ratio * 100))}%`);

/** @type {(value: number) => string} */
export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${count(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @type {(seconds: Figure) => string} */
export function duration(seconds) {
  if (seconds === null) return NOT_MEASURED;
  if (seconds < 1) return `${count(seconds * 1000)} ms`;
  if (seconds < 120) return `${count(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${count(seconds / 3600)} h` : `${count(seconds / 86_400)} days`;
}

/**
 * In the browser's time zone, with the date unless it is today.
 * @type {(instant: string | number) => string}
 */
export function moment(instant) {
  const date = new Date(instant);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString("en-GB", { dateStyle: today ? undefined : "medium", timeStyle: "long" });
}

/**
 * As SQL would have it. A character that shows nothing, or steers the text around it, is spelt out.
 * @type {(value: string | null) => string}
 */
export function literal(value) {
  if (value === null) return "NULL";
  if (/^(0|-?[1-9]\d*)$/.test(value)) return value;
  const spelt = value.replace(/[\p{Cc}\p{Cf}]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
  return `'${spelt.replaceAll("'", "''")}'`;
}

/** @type {(identifier: string) => string} */
export const words = (identifier) => identifier.replaceAll("_", " ");

/** @type {(...parts: (string | null | false)[]) => string} */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @type {(contract: string | null, name: string | null) => string} */
export const qualified = (contract, name) => [...new Set([contract, name])].filter(Boolean).join(".");
