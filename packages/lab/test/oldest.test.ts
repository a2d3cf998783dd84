import { locate, missing, startCluster } from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { play } from '../src/cases/case.ts';
import { MAIN_CASES, stageOn } from '../src/cases/index.ts';
import { helmOn, refusalsOf, rolesFor, startAsDeployed } from './deploy/helm.ts';

describe.skipIf(missing('oldest-kubernetes', 'helm3'))(
  'on the oldest Kubernetes, with Helm 3',
  () => {
    let cluster, helm;
    beforeAll(async () => {
      cluster = await startCluster({ binDir: locate('oldest-kubernetes') });
      helm = helmOn(cluster.scratch, { program: locate('helm3'), kubeconfig: cluster.kubeconfig });
    });
    afterAll(() => cluster?.stop());

    test('the server is the oldest that the charts admit', async () => {
      const { major, minor } = await cluster.api.request('GET', '/version');
      expect(await helm.call('show', 'chart', helm.chart('snapshot-gc'))).toContain(
        `>=${major}.${minor}.0-0`,
      );
    });

    test.concurrent.each(MAIN_CASES)(
      '$app does its main job, confined to one namespace by Roles',
      async (mainCase) => {
        const { app, namespace } = mainCase;
        const arranged = await mainCase.arrange(stageOn(cluster, locate('oldest-kubernetes')));
        const roles = cluster.scratch.write(
          `${app}.yaml`,
          await rolesFor(cluster, app, arranged.policy, `--namespaces=${namespace}`),
        );
        await cluster.api.createNamespace('trueup-system');
        await helm.call(
          'install',
          app,
          helm.chart(app),
          `--set=namespaces={${namespace}},rbac.anyPolicy=false`,
          `--set-file=rbac.policyRoles=${roles}`,
        );
        const running = await startAsDeployed(cluster, app);

        await play(cluster, arranged);

        expect(await refusalsOf(cluster, running)).toEqual([]);
        for (const resource of ['pods', 'configmaps', 'secrets']) {
          const asked = await cluster.tryKubectl([
            'auth',
            'can-i',
            'list',
            resource,
            '-n',
            'kube-system',
            '--as',
            running.username,
          ]);
          expect(asked.stdout).toBe('no\n');
        }
      },
    );
  },
);
