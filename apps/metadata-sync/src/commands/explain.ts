import { namespaceOption, outputOption, printResult, type Cli } from '@trueup/core/cli';
import { Command } from 'commander';
import type { Spec } from '../policy.ts';
import { explain, type ExplainedPolicy } from './explain/explain.ts';
import { explanationAsText } from './explain/text.ts';

interface Options {
  readonly namespace?: string;
  readonly output?: 'json';
}

export function explainCommand(cli: Cli<Spec, ExplainedPolicy>): Command {
  return new Command('explain')
    .description('say which policy and source put each key on an object, or why one is missing')
    .argument('<kind/name>', 'the object, such as pod/web-0')
    .addOption(namespaceOption())
    .addOption(outputOption('json'))
    .action(async (typed: string, { namespace, output }: Options) => {
      printResult(output, await explain(cli, await cli.get(typed, namespace)), explanationAsText);
    });
}
