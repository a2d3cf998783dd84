import { describeRef, Failure, palette, printableJson } from '@trueup/core';
import { namespaceOption, outputOption, type Cli } from '@trueup/core/cli';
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
      const ref = await cli.resolve(typed, namespace);
      const object = await cli.connect().client.find(ref);
      if (!object) throw new Failure(`${describeRef(ref)} does not exist`);
      const explanation = await explain(cli, object);
      process.stdout.write(
        output === 'json'
          ? printableJson(explanation)
          : explanationAsText(explanation, palette(process.stdout, process.env)),
      );
    });
}
