import { marshall } from '@aws-sdk/util-dynamodb';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { AwsCustomResource, PhysicalResourceId } from 'aws-cdk-lib/custom-resources';
import type { Construct } from 'constructs';
import { seedOrders } from '../../examples/shop/data/seed.ts';
import { tables } from '../../examples/shop/data/tables.ts';
import type { KeyAttribute, TableDefinition, TableKeys } from '../../local/project.ts';
import { acknowledge } from '../acknowledge.ts';

function attribute(key: KeyAttribute) {
  const { name, type } = typeof key === 'string' ? { name: key, type: 'string' } : key;
  return { name, type: type === 'number' ? AttributeType.NUMBER : AttributeType.STRING };
}

const keys = ({ partitionKey, sortKey }: TableKeys) => ({
  partitionKey: attribute(partitionKey),
  sortKey: sortKey === undefined ? undefined : attribute(sortKey),
});

function createTable(scope: Construct, name: keyof typeof tables): Table {
  const definition: TableDefinition = tables[name];
  const table = new Table(scope, name, {
    ...keys(definition),
    billingMode: BillingMode.PAY_PER_REQUEST,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
  });
  for (const [indexName, index] of Object.entries(definition.indexes ?? {})) {
    table.addGlobalSecondaryIndex({ indexName, ...keys(index) });
  }
  return table;
}

/** Runs when the stack is created and never again, and even then replaces no order. */
function seed(scope: Construct, orders: Table): void {
  const logGroup = new LogGroup(scope, 'SeedLogs', { retention: RetentionDays.ONE_MONTH });
  const role = new Role(scope, 'SeedRole', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
  logGroup.grantWrite(role);
  role.addToPolicy(new PolicyStatement({ actions: ['dynamodb:PutItem'], resources: [orders.tableArn] }));
  const TransactItems = seedOrders.map((order) => ({
    Put: { TableName: orders.tableName, Item: marshall(order), ConditionExpression: 'attribute_not_exists(id)' },
  }));
  // The function is a child of the stack, where it would be shared by every such resource.
  acknowledge(scope, 'L1', 'The CDK chooses the runtime of its own custom resource.');
  new AwsCustomResource(scope, 'Seed', {
    role,
    logGroup,
    installLatestAwsSdk: false,
    onCreate: {
      service: 'dynamodb',
      action: 'TransactWriteItems',
      parameters: { TransactItems },
      physicalResourceId: PhysicalResourceId.of('orders'),
    },
  });
}

/** The shop's own tables, with its first orders. */
export function createShopTables(scope: Construct): Record<keyof typeof tables, Table> {
  const orders = createTable(scope, 'orders');
  seed(scope, orders);
  return {
    orders,
    tickets: createTable(scope, 'tickets'),
    coupons: createTable(scope, 'coupons'),
    notes: createTable(scope, 'notes'),
    stock: createTable(scope, 'stock'),
  };
}
