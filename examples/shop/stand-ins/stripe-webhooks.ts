import { createHmac, randomBytes } from 'node:crypto';

/** Where a Stripe account sends its events. The URL is empty until that server is up. */
export type Endpoint = { url(): string; secret: string };

/** Signs and sends one event about an object. Resolves to whether the endpoint took it. */
export async function sendEvent(
  { url, secret }: Endpoint,
  type: string,
  object: object,
  now: number,
): Promise<boolean> {
  const created = Math.floor(now / 1000);
  const body = JSON.stringify({
    id: `evt_${randomBytes(12).toString('hex')}`,
    object: 'event',
    type,
    created,
    data: { object },
  });
  const signature = `t=${created},v1=${createHmac('sha256', secret).update(`${created}.${body}`).digest('hex')}`;
  const headers = { 'stripe-signature': signature, 'content-type': 'application/json' };
  return fetch(url(), { method: 'POST', headers, body }).then(
    (response) => response.text().then(() => response.ok),
    () => false,
  );
}
