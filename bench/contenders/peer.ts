import { randomUUID } from 'node:crypto';
import {
  IdempotencyAlreadyInProgressError,
  IdempotencyConfig,
  IdempotencyValidationError,
  makeIdempotent,
} from '@aws-lambda-powertools/idempotency';
import { DynamoDBPersistenceLayer } from '@aws-lambda-powertools/idempotency/dynamodb';
import { DynamoDBClient, type DynamoDBClientConfig, PutItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import middy from '@middy/core';
import type { APIGatewayProxyEvent, APIGatewayProxyResult } from 'aws-lambda';
import * as z from 'zod';
import { ownerKey, timeOrderedId } from '../../examples/shop/data/tables.ts';

// The usual choice, set up with care: one client, no document client, a key scoped to the user, a checked payload and
// a lease that ends with the invocation. It uses `makeIdempotent`, which unlike the Middy middleware wraps only the write.

const Ticket = z.object({
  title: z.string().trim().min(1).max(200),
  body: z.string().max(20_000).optional(),
  tags: z.array(z.string().max(50)).max(20).optional(),
});

function statusOf(error: unknown): number {
  if (error instanceof z.ZodError || error instanceof SyntaxError) return 400;
  if (error instanceof IdempotencyAlreadyInProgressError) return 409;
  return error instanceof IdempotencyValidationError ? 422 : 500;
}

export default function create(settings: DynamoDBClientConfig) {
  const client = new DynamoDBClient({ cacheMiddleware: true, ...settings });
  const config = new IdempotencyConfig({
    eventKeyJmesPath: '[owner, key]',
    payloadValidationJmesPath: 'ticket',
    throwOnNoIdempotencyKey: true,
  });

  const createTicket = makeIdempotent(
    async ({ owner, ticket }: { owner: string; key?: string; ticket: z.output<typeof Ticket> }) => {
      const ticketId = timeOrderedId('tkt', randomUUID());
      await client.send(new PutItemCommand({ TableName: 'tickets', Item: marshall({ owner, ticketId, ...ticket }) }));
      return { ticketId };
    },
    { config, persistenceStore: new DynamoDBPersistenceLayer({ tableName: 'idempotency', awsSdkV3Client: client }) },
  );

  /** For a call that names a run: counts it against a budget, and stores an audit row, side by side. */
  const account = (run: string) =>
    Promise.all([
      client.send(
        new UpdateItemCommand({
          TableName: 'idempotency',
          Key: marshall({ id: `budget#${run}` }),
          UpdateExpression: 'ADD calls :one',
          ConditionExpression: 'attribute_not_exists(calls) OR calls < :most',
          ExpressionAttributeValues: marshall({ ':one': 1, ':most': 50 }),
        }),
      ),
      client.send(
        new PutItemCommand({ TableName: 'idempotency', Item: marshall({ id: randomUUID(), run, at: Date.now() }) }),
      ),
    ]);

  return middy<APIGatewayProxyEvent, APIGatewayProxyResult>()
    .before(({ context }) => config.registerLambdaContext(context))
    .onError((request) => {
      request.response = { statusCode: statusOf(request.error), body: JSON.stringify({ error: request.error?.name }) };
    })
    .handler(async ({ body, headers, requestContext }) => {
      const run = headers['oncegate-run'];
      if (run) await account(run);
      const result = await createTicket({
        owner: ownerKey(JSON.parse(requestContext.authorizer?.scope)),
        key: headers['idempotency-key'],
        ticket: Ticket.parse(JSON.parse(Buffer.from(body ?? '', 'base64').toString())),
      });
      return { statusCode: 200, body: JSON.stringify(result) };
    });
}
