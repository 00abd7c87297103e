import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ACCOUNT = '111122223333';
export const REGION = 'us-east-1';
export const arn = (service, resource) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;

const PSEUDO = {
  'AWS::AccountId': ACCOUNT,
  'AWS::Region': REGION,
  'AWS::Partition': 'aws',
  'AWS::URLSuffix': 'amazonaws.com',
  'AWS::StackId': arn('cloudformation', 'stack/stack/0d6e3c5a'),
};

const ARNS = {
  'AWS::DynamoDB::Table': (name) => arn('dynamodb', `table/${name}`),
  'AWS::Lambda::Function': (name) => arn('lambda', `function:${name}`),
  'AWS::Logs::LogGroup': (name) => arn('logs', `log-group:${name}:*`),
  'AWS::S3::Bucket': (name) => `arn:aws:s3:::${name}`,
};

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/**
 * Reads a stack and its nested stacks as CloudFormation would create them: with names made up, and every reference
 * resolved. Each resource has `type`, `name` (what Ref gives), `arn`, `properties`, and its template entry as `raw`.
 */
export function readAssembly(outdir, stackName) {
  const assets = Object.entries(readJson(join(outdir, `${stackName}.assets.json`)).files);
  const assetPath = (key) => join(outdir, assets.find(([id]) => key.includes(id))[1].source.path);
  const templates = [];
  const resources = [];

  function open(file, parameter) {
    const template = readJson(file);
    templates.push({ file, template });
    const nested = {};

    function nameOf(id) {
      const { Type, Properties } = template.Resources[id];
      if (Type === 'AWS::Lambda::Function' && Properties.FunctionName) return Properties.FunctionName;
      const name = `r${hash('sha1', id).slice(0, 12)}`;
      return Type === 'AWS::SecretsManager::Secret' ? arn('secretsmanager', `secret:${name}-AbCdEf`) : name;
    }
    const arnOf = (id) => (ARNS[template.Resources[id].Type] ?? ((name) => arn('other', name)))(nameOf(id));

    function attribute(id, name) {
      if (name.startsWith('Outputs.')) return nested[id].output(name.slice('Outputs.'.length));
      if (name === 'StreamArn') return `${arnOf(id)}/stream/1`;
      return name === 'Arn' ? arnOf(id) : `${nameOf(id)}.${name}`;
    }

    function resolve(value) {
      if (Array.isArray(value)) return value.map(resolve);
      if (typeof value !== 'object' || value === null) return value;
      if (value.Ref) return PSEUDO[value.Ref] ?? (template.Resources[value.Ref] ? nameOf : parameter)(value.Ref);
      if (value['Fn::GetAtt']) return attribute(...value['Fn::GetAtt']);
      if (value['Fn::Sub']) return value['Fn::Sub'].replaceAll(/\$\{(.+?)\}/g, (_, Ref) => resolve({ Ref }));
      if (value['Fn::Join']) return resolve(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
      if (value['Fn::Split']) return resolve(value['Fn::Split'][1]).split(value['Fn::Split'][0]);
      if (value['Fn::Select']) return resolve(value['Fn::Select'][1])[value['Fn::Select'][0]];
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, resolve(each)]));
    }

    for (const [id, raw] of Object.entries(template.Resources)) {
      const resolveProperties = () => resolve(raw.Properties ?? {});
      resources.push({ id, file, raw, type: raw.Type, name: nameOf(id), arn: arnOf(id), resolveProperties });
      if (raw.Type !== 'AWS::CloudFormation::Stack') continue;
      const { TemplateURL, Parameters } = raw.Properties;
      nested[id] = open(assetPath(resolve(TemplateURL)), (name) => resolve(Parameters[name]));
    }
    return { output: (name) => resolve(template.Outputs[name].Value) };
  }

  const { output } = open(join(outdir, `${stackName}.template.json`), (name) => name);
  for (const resource of resources) resource.properties = resource.resolveProperties();
  const all = (type) => resources.filter((resource) => resource.type === `AWS::${type}`);

  const functions = all('Lambda::Function').map((lambda) => {
    const role = all('IAM::Role').find((each) => each.arn === lambda.properties.Role);
    const policies = all('IAM::Policy').filter(({ properties }) => properties.Roles.includes(role.name));
    return {
      ...lambda,
      role,
      label: lambda.properties.Description?.replace(/^Oncegate (tool )?/, '') ?? lambda.id,
      environment: lambda.properties.Environment?.Variables ?? {},
      statements: policies.flatMap(({ properties }) => properties.PolicyDocument.Statement),
      bundle: join(assetPath(lambda.properties.Code.S3Key), 'index.mjs'),
    };
  });

  function pathOf(resourceId) {
    const { ParentId, PathPart } =
      all('ApiGateway::Resource').find(({ name }) => name === resourceId)?.properties ?? {};
    return ParentId ? `${pathOf(ParentId)}/${PathPart}` : '';
  }
  const functionAt = (uri) => functions.find((each) => uri.includes(`/${each.arn}/invocations`));
  const routes = all('ApiGateway::Method').map(({ properties }) => {
    const authorizer = all('ApiGateway::Authorizer').find(({ name }) => name === properties.AuthorizerId);
    return {
      method: properties.HttpMethod,
      path: pathOf(properties.ResourceId),
      target: functionAt(properties.Integration.Uri),
      open: properties.AuthorizationType === 'NONE',
      uncached: authorizer?.properties.AuthorizerResultTtlInSeconds === 0,
      authorizer: authorizer && functionAt(authorizer.properties.AuthorizerUri),
    };
  });

  const lambda = (label) => functions.find((each) => each.label === label);
  const named = (type, id) => all(type).find((resource) => resource.id.startsWith(id));
  const warnings = Object.values(readJson(join(outdir, `${stackName}.metadata.json`)))
    .flat()
    .flatMap(({ type, data }) => (type === 'aws:cdk:warning' ? data : []));
  return { warnings, templates, resources, functions, routes, all, named, lambda, output };
}
