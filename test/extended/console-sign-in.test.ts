import { request as forward } from 'node:http';
import { expect, test } from 'vitest';
import { buildConsoleAssets } from '../../console/assets.ts';
import shop from '../../examples/shop/project.ts';
import { createConsoleHandler } from '../../lambda/entry/console/handler.ts';
import { writeResponse } from '../../local/gateway.ts';
import { refundAwaitingApproval } from '../console/scenes.ts';
import { DAY, HOUR, startShop } from '../support/gate.ts';
import { behindOidc, signInAs } from '../support/oidc.ts';
import { goTo, loseAnswers, newTab, openConsole, press, STAFF, see } from './console-browser.ts';
import { serve, startProvider } from './console-provider.ts';

const assets = buildConsoleAssets();

/** The shop under the stage /prod, with a console that signs in at a provider. */
async function deployWithProvider() {
  const gate = await startShop();
  const provider = await startProvider(() => gate.token(STAFF));
  const signIn = { authority: provider.issuer, clientId: 'console', scopes: STAFF.scopes, origins: [provider.domain] };
  const handler = createConsoleHandler({ assets, signIn });
  const host = await serve(async (request, response) => {
    const { method, headers, url } = request;
    const page = /^\/prod\/console\/?([^?]*)/.exec(url);
    if (page) return writeResponse(response, await handler({ pathParameters: { file: page[1] } }, {}));
    if (!url.startsWith('/prod/')) return response.writeHead(403).end();
    const passed = forward(gate.url + url.slice('/prod'.length), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(passed.on('error', () => response.destroy()));
  });
  return { gate, provider, url: `${host}/prod/console`, page: await newTab() };
}

test.each(['', '/'])('the code flow with PKCE returns to the view asked for, from /prod/console%s', async (slash) => {
  const { gate, provider, url, page } = await deployWithProvider();
  await refundAwaitingApproval(gate);
  await page.goto(`${url}${slash}#/approvals`);
  await press(page, 'Sign in');
  await see(page, 'dana@shop.example');

  expect(page.url()).toBe(`${url}#/approvals`);
  expect(provider.authorizations).toMatchObject([
    {
      response_type: 'code',
      code_challenge_method: 'S256',
      redirect_uri: url,
      scope: 'openid oncegate:approve oncegate:operate',
    },
  ]);
  await press(page, 'Approve');
  await see(page, 'It succeeded');
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test('a token near its end is renewed once, however many requests wait for it', async () => {
  const { gate, provider, url, page } = await deployWithProvider();
  await page.goto(url);
  await press(page, 'Sign in');
  await see(page, 'No operations yet');

  gate.advance(DAY);
  await page.clock.setFixedTime(gate.now());
  await goTo(page, 'Approvals');
  await see(page, 'Nothing is waiting for approval');
  expect(provider.grants).toEqual(['authorization_code', 'refresh_token']);
});

test('after signing out, the provider is told to ask who is there, and its refusal is shown', async () => {
  const { provider, url, page } = await deployWithProvider();
  await page.goto(url);
  await press(page, 'Sign in');
  await press(page, 'Sign out');
  provider.refuses = true;
  await press(page, 'Sign in');
  await see(page, 'Not on the staff list');
  expect(provider.authorizations.map(({ prompt }) => prompt)).toEqual([undefined, 'login']);
});

test("with a provider, neither a link's token nor a code that this tab did not ask for signs anyone in", async () => {
  const { gate, provider, url, page } = await deployWithProvider();
  await page.goto(`${url}#token=${await gate.token(STAFF)}`);
  await see(page, 'Sign in to the console');
  expect(page.url()).toBe(url);
  await page.goto(`${url}?code=planted&state=planted`);
  await see(page, 'Signing in failed');
  expect(provider.grants).toEqual([]);
});

test("a local link's token leaves the address bar, lasts through a reload, and gives way to the next link's", async () => {
  const gate = await startShop();
  const page = await openConsole(gate);
  expect(page.url()).toBe(`${gate.url}/console`);
  await page.reload();
  await see(page, STAFF.user);

  await page.goto(`${gate.url}/console#token=${await gate.token({ tenant: '3', user: 'customer' })}`);
  await see(page, 'Own operations only');
  expect(page.url()).toBe(`${gate.url}/console`);
});

test.each([
  ['the link', (url, token) => `${url}/console#token=${token}`],
  ['a line for a shell', (_url, token) => `export TOKEN="${token}"`],
])('%s can be pasted as the token', async (_what, pasted) => {
  const gate = await startShop();
  const page = await newTab();
  await page.goto(`${gate.url}/console`);
  await page.getByLabel('Access token').fill(pasted(gate.url, await gate.token(STAFF)));
  await press(page, 'Sign in');
  await see(page, 'No operations yet');
});

test('at a real OpenID Connect server, a call left in doubt waits out the redirect, and happens once', async () => {
  const gate = await startShop();
  const { url, provider } = await behindOidc(gate, shop, { assets, people: [STAFF] });
  const page = await newTab();
  await page.goto(`${url}/console#/tools/create_ticket`);
  await press(page, 'Sign in');
  await signInAs(page, STAFF);
  await see(page, 'Approver, Operator');
  await page.getByLabel('title').fill('Across the redirect');
  await loseAnswers(page, 'create_ticket');
  await press(page, 'Run');
  await see(page, 'may or may not have run');
  await page.unrouteAll();

  gate.advance(2 * HOUR);
  await press(page, 'Send again');
  await see(page, 'Your session has ended');
  provider.tokenSeconds = DAY / 1000;
  await page.context().clearCookies();
  await press(page, 'Sign in again');
  await press(page, 'Sign in');
  await signInAs(page, STAFF);
  await see(page, '"Across the redirect"');
  await press(page, 'Send again');
  await see(page, 'replayed: nothing was done again');
  expect(await gate.rows('tickets')).toHaveLength(1);
});
