export { createRulebook as default } from '../../lambda/engine/rules/rulebook.ts';
