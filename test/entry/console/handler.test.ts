import { describe, expect, test } from 'vitest';
import { createConsoleHandler } from '../../../lambda/entry/console/handler.ts';
import { startShop } from '../../support/gate.ts';

const assets = { page: 'console', script: 'export {}', style: 'p{}' };
const COGNITO = {
  authority: 'https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_AbC123',
  clientId: 'console',
  scopes: ['oncegate/approve'],
  origins: ['https://shop.auth.eu-west-1.amazoncognito.com/oauth2/token'],
};

const get = (options, file = undefined) =>
  createConsoleHandler({ assets, ...options })({ pathParameters: file ? { file } : null }, {});
const linksIn = (html) => [...html.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, link]) => link);
const policyOf = ({ headers }) =>
  Object.fromEntries(headers['content-security-policy'].split('; ').map((each) => each.split(/ (.*)/, 2)));

test.each(['/console', '/console/'])('%s and all that it links to are served without a token', async (path) => {
  const { url } = await startShop();
  const page = await fetch(url + path);
  expect(page.headers.get('content-type')).toBe('text/html; charset=utf-8');
  expect(page.headers.get('cache-control')).toBe('no-store');

  const files = await Promise.all(linksIn(await page.text()).map((link) => fetch(new URL(link, page.url))));
  expect(files.map(({ status, headers }) => [status, headers.get('content-type').split(';')[0]])).toEqual([
    [200, 'image/svg+xml'],
    [200, 'text/css'],
    [200, 'text/javascript'],
  ]);
  expect(await files[2].text()).toContain('Waiting for approval');
});

test.each(['https://host/prod/console', 'https://host/prod/console/'])('links from %s keep the stage', async (page) => {
  for (const link of linksIn((await get({})).body)) {
    const [, file] = /^https:\/\/host\/prod\/console\/(.+)/.exec(new URL(link, page).href);
    expect((await get({}, file)).statusCode).toBe(200);
  }
});

test('a file is cached for ever, and a new build gives it a new name', async () => {
  const script = async (options) => linksIn((await get(options)).body).at(-1);
  const before = await script({});
  expect((await get({}, before)).headers['cache-control']).toContain('immutable');
  expect(await script({ assets: { ...assets, script: 'export default 1' } })).not.toBe(before);
});

test.each(['main.js', '../package.json', '__proto__', 'constructor'])('there is no file %s', async (file) => {
  const { statusCode, body } = await get({}, file);
  expect([statusCode, JSON.parse(body).code]).toEqual([404, 'not_found']);
});

describe('the content security policy', () => {
  test('allows only its own files and API, with nothing inline and no framing', async () => {
    const response = await get({});
    expect(policyOf(response)).toEqual({
      'default-src': "'none'",
      'script-src': "'self'",
      'style-src': "'self'",
      'img-src': "'self'",
      'connect-src': "'self'",
      'base-uri': "'none'",
      'form-action': "'none'",
      'frame-ancestors': "'none'",
      'require-trusted-types-for': "'script'",
      'trusted-types': "'none'",
    });
    expect(response.headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'x-content-type-options': 'nosniff' });
  });

  test("opens connections to the identity provider's origins, and nothing else", async () => {
    expect(policyOf(await get({ signIn: COGNITO }))).toEqual({
      ...policyOf(await get({})),
      'connect-src': "'self' https://cognito-idp.eu-west-1.amazonaws.com https://shop.auth.eu-west-1.amazoncognito.com",
    });
  });

  test.each(['id.example', 'http://id.example', 'https://*.example', 'https://id.example;script-src', 'data:,'])(
    'cannot be widened by the origin %s',
    (origin) => {
      expect(() => get({ signIn: { ...COGNITO, origins: [origin] } })).toThrow('needs https URLs');
    },
  );
});

test('sign-in settings reach the page as data, whatever they hold', async () => {
  const signIn = { ...COGNITO, clientId: '"><b>&' };
  const [, encoded] = /data-sign-in="([^"]*)"/.exec((await get({ signIn })).body);
  expect(JSON.parse(decodeURIComponent(encoded))).toEqual(signIn);
});
