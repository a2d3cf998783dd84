import { isUtf8 } from 'node:buffer';
import { UsageError } from './usage-error.ts';

export type Encoding = 'utf8' | 'utf16le' | 'utf16be';

export interface DecodedText {
  /** With its byte order mark, if it had one, so that `encodeText` gives the same bytes back. */
  readonly text: string;
  readonly encoding: Encoding;
}

const LABELS = { utf8: 'utf-8', utf16le: 'utf-16le', utf16be: 'utf-16be' } as const;

export function decodeText(file: string, bytes: Buffer): DecodedText {
  const encoding = encodingOf(bytes);
  const decoder = new TextDecoder(LABELS[encoding], { fatal: true, ignoreBOM: true });
  try {
    return { text: decoder.decode(bytes), encoding };
  } catch {
    const cause = 'the text is not UTF-8 or UTF-16; save it as UTF-8, or unpack it if compressed';
    throw new UsageError(`${file}:${firstBadLine(bytes)}: ${cause}`);
  }
}

export function encodeText(text: string, encoding: Encoding): Buffer {
  return encoding === 'utf16be'
    ? Buffer.from(text, 'utf16le').swap16()
    : Buffer.from(text, encoding);
}

/** YAML's own rule: UTF-16 starts with a byte order mark, or with an ASCII character. */
function encodingOf([first, second]: Buffer): Encoding {
  if (first === 0xfe || first === 0) return 'utf16be';
  return first === 0xff || second === 0 ? 'utf16le' : 'utf8';
}

function firstBadLine(bytes: Buffer): number {
  let line = 1;
  for (let start = 0; ; line++) {
    const end = bytes.indexOf('\n', start);
    if (end === -1 || !isUtf8(bytes.subarray(start, end))) return line;
    start = end + 1;
  }
}
