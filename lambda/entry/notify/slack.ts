import { headcount } from '../../model/needs.ts';
import type { Notification } from '../../model/notification.ts';

function headline({ type, data: { tool, status, needs } }: Notification): string {
  const people = needs ? headcount(needs) : 1;
  return {
    'operation.needs_approval': `${tool} needs ${people > 1 ? `${people} approvals` : 'an approval'}`,
    'operation.needs_review': `${tool} needs review: it may or may not have taken effect`,
    'operation.settled': `${tool} has ended: ${status}`,
    'operation.reversed': `${tool} was reversed by its provider`,
  }[type];
}

/** Slack reads nothing in plain text as a link or a mention. */
const plain = (text: string) => ({ type: 'plain_text', text, emoji: false });

export function slackMessage(notification: Notification): object {
  const { userId, tenantId, operationId, url } = notification.data;
  const text = headline(notification);
  const open = url && { type: 'button', text: plain('Open'), url };
  return {
    // This one is markup, so it holds only our own words and a tool's name.
    text,
    blocks: [
      { type: 'section', text: plain(text), accessory: open },
      { type: 'context', elements: [plain(`User ${userId}, tenant ${tenantId}, ${operationId}`)] },
    ],
  };
}
