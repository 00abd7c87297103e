import { execFileSync } from 'node:child_process';
import { launch } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { refundAwaitingApproval, smsInReview } from '../console/scenes.ts';
import { APPROVER, OPERATOR, startShop } from '../support/gate.ts';

// Playwright needs its own build of Firefox. Puppeteer drives a stock one.
async function openFirefox() {
  const browser = await launch({
    browser: 'firefox',
    executablePath: execFileSync('which', ['firefox-esr'], { encoding: 'utf8' }).trim(),
    // With no DNS, it cannot call home.
    extraPrefsFirefox: { 'network.dns.disabled': true },
    defaultViewport: { width: 1280, height: 800 },
  });
  onTestFinished(() => browser.close());
  return browser.newPage();
}

test('in Firefox, a person approves, resolves, runs a tool and finds the operation', { timeout: 180_000 }, async () => {
  const gate = await startShop();
  const { id } = await refundAwaitingApproval(gate);
  await smsInReview(gate);
  const page = await openFirefox();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error));
  const click = (element, text) => page.locator(`::-p-xpath(//${element}[starts-with(., "${text}")])`).click();
  const fill = (selector, text) => page.locator(selector).fill(text);
  const see = (text) =>
    expect.poll(() => page.evaluate(() => document.body.textContent), { timeout: 30_000 }).toContain(text);

  const token = await gate.token({ ...APPROVER, scopes: [...APPROVER.scopes, ...OPERATOR.scopes] });
  await page.goto(`${gate.url}/console#token=${token}`);
  await click('nav/a', 'Approvals');
  await click('button', 'Approve');
  await see('You approved it');
  await see('It succeeded');
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/firefox.png` });

  await click('nav/a', 'Review');
  await click('label', 'It did not happen');
  await fill('textarea', 'Not in the log');
  await click('button', 'Resolve');
  await see('You resolved it: “Not in the log”');

  await click('nav/a', 'Tools');
  await click('a', 'create_ticket');
  await fill('#argument-title', 'From Firefox');
  await click('button', 'Run');
  await see('tkt_');
  await page.reload();
  await click('button', 'Run');
  await see('replayed: nothing was done again');

  await click('nav/a', 'Operations');
  await fill('[name=id]', id);
  await click('button', 'Search');
  await see('Approved by approver');
  expect([gate.stripe.ledger().effects.length, (await gate.rows('tickets')).length, faults]).toEqual([1, 1, []]);
});
