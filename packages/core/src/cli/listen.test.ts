import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { listen, parseBindAddress } from './listen.ts';

test.for([
  ['127.0.0.1:8080', '127.0.0.1', 8080],
  [':0', undefined, 0],
  ['[::1]:65535', '::1', 65_535],
  ['localhost:80', 'localhost', 80],
] as const)('%s is an address', ([text, host, port]) => {
  expect(parseBindAddress(text)).toEqual({ host, port });
});

test.for([
  '',
  '8080',
  'host:',
  ':65536',
  ':-1',
  '::1:80',
  '[]:80',
  'a b:80',
  'http://a:80',
  ':80\n',
])('%j is no address', (text) => {
  expect(parseBindAddress(text)).toBeUndefined();
});

test('a port that is taken names the flag to change', async () => {
  const first = createServer();
  onTestFinished(() => void first.close());
  await listen(first, { host: '127.0.0.1', port: 0 }, '--first');
  const address = { host: '127.0.0.1', port: (first.address() as any).port };
  await expect(listen(createServer(), address, '--second')).rejects.toThrow(
    /already in use.*--second$/,
  );
});
