/** Byte strings: JavaScript strings with one byte per character. They concatenate in constant time. */

export type ByteString = string;

const encoder = new TextEncoder();

export function utf8(text: string): ByteString {
  if (!/[\u0080-\uffff]/.test(text)) return text;
  let bytes = "";
  for (const byte of encoder.encode(text)) bytes += String.fromCharCode(byte);
  return bytes;
}

export function fromBytes(bytes: ByteString): Uint8Array {
  const array = new Uint8Array(bytes.length);
  for (let index = 0; index < array.length; index++) array[index] = bytes.charCodeAt(index);
  return array;
}

/** False if the text holds half a surrogate pair, which UTF-8 cannot spell. */
export function isWellFormed(text: string): boolean {
  return !/\p{Cs}/u.test(text);
}

/** How many continuation bytes follow this first byte of a UTF-8 character. */
export function tailLength(lead: number): number {
  return lead < 0xc2 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
}
