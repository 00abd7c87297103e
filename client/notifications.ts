import type { Notification } from '../lambda/model/notification.ts';

/**
 * Gives the notification in a request, or throws if its signature is wrong or over five minutes old.
 *
 * @param request.body The body exactly as it arrived, before any parsing.
 * @param secret The receiver's `whsec_…` secret.
 */
export async function verifyNotification(
  request: { body: string; headers: Headers | Record<string, string | string[] | undefined> },
  secret: string,
): Promise<Notification> {
  const { body, headers } = request;
  if (typeof body !== 'string')
    throw new TypeError('verifyNotification needs the body as text, exactly as it arrived.');
  const { Webhook } = await import('standardwebhooks');
  const given = headers instanceof Headers ? Object.fromEntries(headers) : (headers as Record<string, string>);
  return new Webhook(secret).verify(body, given) as Notification;
}
