import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newFolder } from '../infra/project.ts';
import { synthesizeShop } from '../infra/shop/synth.ts';
import { lint } from './cfn-lint.ts';

test("cfn-lint finds nothing in the example's templates", { timeout: 600_000 }, async () => {
  const assembly = await synthesizeShop(newFolder(), { agentCore: true, notifyUrl: 'https://hooks.example/gate' });
  expect(assembly.lambda('execute_sql')).toBeUndefined();
  expect(await lint(assembly)).toEqual([]);
});

test('cfn-lint does find a broken template', { timeout: 600_000 }, async () => {
  const file = join(newFolder(), 'broken.json');
  writeFileSync(file, JSON.stringify({ Resources: { Table: { Type: 'AWS::DynamoDB::Table', Properties: {} } } }));
  expect((await lint({ templates: [{ file }] })).join()).toContain('KeySchema');
});
