import { Duration, Stack } from 'aws-cdk-lib';
import type { RestApi } from 'aws-cdk-lib/aws-apigateway';
import { Rule } from 'aws-cdk-lib/aws-events';
import { SfnStateMachine } from 'aws-cdk-lib/aws-events-targets';
import { DefinitionBody, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { CallAwsService } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Construct } from 'constructs';
import { acknowledge } from './acknowledge.ts';

/**
 * CloudFormation deletes a removed tool's routes only after it has taken the snapshot that the stage serves, where they
 * would lead to no function and answer 500. So another is taken once an update has been cleaned up after.
 */
export function snapshotAfterUpdates(parent: Construct, api: RestApi): void {
  const scope = new Construct(parent, 'Snapshot');
  const { partition, region, stackId } = Stack.of(scope);
  const take = new CallAwsService(scope, 'Take', {
    service: 'apigateway',
    action: 'createDeployment',
    parameters: { RestApiId: api.restApiId, StageName: api.deploymentStage.stageName },
    iamAction: 'apigateway:POST',
    iamResources: [`arn:${partition}:apigateway:${region}::/restapis/${api.restApiId}/deployments`],
  });
  // An account may take one snapshot every five seconds.
  take.addRetry({ interval: Duration.seconds(5), maxAttempts: 6 });
  const machine = new StateMachine(scope, 'Machine', { definitionBody: DefinitionBody.fromChainable(take) });
  for (const rule of ['SF1', 'SF2']) acknowledge(machine, rule, 'It makes one request, which its own history shows.');
  new Rule(scope, 'Updated', {
    eventPattern: {
      source: ['aws.cloudformation'],
      detailType: ['CloudFormation Stack Status Change'],
      detail: { 'stack-id': [stackId], 'status-details': { status: ['UPDATE_COMPLETE', 'UPDATE_ROLLBACK_COMPLETE'] } },
    },
    targets: [new SfnStateMachine(machine)],
  });
}
