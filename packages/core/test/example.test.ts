import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { Child, configMap, eventually, startCluster } from '@trueup/testkit';

const example = fileURLToPath(new URL('../examples/team-labels.ts', import.meta.url));

test.each(['default-label.ts', 'team-labels.ts'])(
  'the README has %s word for word, in under 120 lines',
  (name) => {
    const source = readFileSync(new URL(`../examples/${name}`, import.meta.url), 'utf8');
    expect(readFileSync(new URL('../README.md', import.meta.url), 'utf8')).toContain(source);
    expect(source.split('\n').length).toBeLessThan(120);
  },
);

test("the example follows a Namespace's label and stops cleanly", async () => {
  const cluster = await startCluster();
  onTestFinished(() => cluster.stop());
  const namespace = await cluster.api.createNamespace('shop', { team: 'a' });
  const object = await cluster.api.create(configMap({ name: 'settings', namespace }));
  const controller = new Child(process.execPath, ['--conditions=trueup-source', example], {
    env: { KUBECONFIG: cluster.kubeconfig },
  });
  const hasTeam = (team) =>
    eventually(async () =>
      expect((await cluster.api.get(object)).metadata.labels).toEqual({ team }),
    );

  await hasTeam('a');
  await cluster.api.patch(
    { apiVersion: 'v1', kind: 'Namespace', name: namespace },
    { metadata: { labels: { team: 'b' } } },
  );
  await hasTeam('b');
  expect(await controller.stop()).toMatchObject({ code: 0 });
});
