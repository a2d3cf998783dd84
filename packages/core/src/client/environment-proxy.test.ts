import { expect, test } from 'vitest';
import { environmentProxy } from './environment-proxy.ts';

const HTTPS_PROXY = 'http://proxy.test';

test.for([
  ['a.test', '', true],
  ['a.test', ',:443,', true],
  ['localhost', '', false],
  ['127.8.0.1', '', false],
  ['[::1]', '', false],
  ['a.test', 'b.test, *', false],
  ['a.test', 'a.test:443', false],
  ['a.test:6443', 'a.test:443', true],
  ['a.test', '.a.test', true],
  ['a.test', '*.a.test', true],
  ['b.a.test', '.a.test', false],
  ['ba.test', 'a.test', true],
  ['10.1.2.3', '10.0.0.0/8', false],
  ['10.1.2.3', '10.9.9.9/8', false],
  ['10.1.2.3', '10.0.0.0/33,10.0.0.0/16,x/8,2.3', true],
  ['10.1.2.3:6443', '10.1.2.3:6443', false],
  ['[fd00::1]', 'FD00::/8', false],
  ['[fd00::1]', 'fd00:0::1', false],
  ['[fd00::1]', '[fd00::1]:443', false],
  ['[fd00::1]', '[fd00::1]:444,0.0.0.0/0', true],
] as const)('%s with NO_PROXY=%s is proxied: %s', ([host, NO_PROXY, isProxied]) => {
  const proxy = environmentProxy(new URL(`https://${host}`), { HTTPS_PROXY, NO_PROXY });
  expect(proxy).toBe(isProxied ? HTTPS_PROXY : undefined);
});

test('upper case goes before lower case, unless it is empty', () => {
  const url = new URL('https://a.test');
  expect(environmentProxy(url, { HTTPS_PROXY, https_proxy: 'b.test' })).toBe(HTTPS_PROXY);
  expect(environmentProxy(url, { HTTPS_PROXY: '', https_proxy: 'b.test' })).toBe('http://b.test');
  expect(environmentProxy(url, { HTTPS_PROXY, NO_PROXY: '', no_proxy: 'a.test' })).toBeUndefined();
});
