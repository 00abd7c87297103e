import { type EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import type { DynamoDBRecord } from 'aws-lambda';
import { OPERATION } from '../../storage/codecs.ts';
import type { Item } from '../../storage/table.ts';
import { detailType, EVENT_SOURCE } from './transitions.ts';

export interface Bus {
  client: EventBridgeClient;
  /** Its name or ARN. */
  bus: string;
  /** Tells deployments that share a bus apart. */
  service: string;
}

/** Publishes a change of status. Arguments, previews and results stay behind the API, which checks who is asking. */
export async function announce({ client, bus, service }: Bus, { dynamodb }: DynamoDBRecord, abortSignal: AbortSignal) {
  const item = dynamodb?.NewImage as Item | undefined;
  if (item?.kind?.S !== 'operation') return;
  const previousStatus = dynamodb?.OldImage?.status?.S;
  const operation = OPERATION.decode(item);
  const { id, scope, tool, runId, status, revision } = operation;
  const DetailType = detailType(previousStatus, status);
  if (!DetailType) return;

  const detail = {
    service,
    operationId: id,
    tenantId: scope.tenantId,
    userId: scope.userId,
    runId,
    tool,
    status,
    previousStatus,
    code: 'code' in operation ? operation.code : undefined,
    revision,
  };
  const Entries = [{ EventBusName: bus, Source: EVENT_SOURCE, DetailType, Detail: JSON.stringify(detail) }];
  const answer = await client.send(new PutEventsCommand({ Entries }), { abortSignal });
  // EventBridge answers 200 even when it took nothing.
  if (answer.FailedEntryCount) throw new Error(`EventBridge refused the event: ${answer.Entries?.[0]?.ErrorCode}.`);
}
