// Mishaps of the API server itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { APP_NAMES, eventually, faults } from '@trueup/testkit';
import type { Cluster, KubeObject } from '@trueup/testkit';
import { POLICY_KINDS } from '../cases/case.ts';
import { TRUEUP_API, customCrd, resourceOf } from '../cases/world.ts';
import { byRules, carrierOf } from './mishap.ts';
import type { Aim, Armed, Mishap } from './mishap.ts';

/** Longer than the 5 s for which the server keeps a withdrawn kind's watches open. */
const WITHDRAWN_MS = 8000;
const NO_SUCH_PATH = '404 page not found\n';

/** The app's first write waits in the proxy, so the event finds the app between two writes. */
function amidAWrite({ lane, meet }: Aim): Armed {
  const over = Promise.withResolvers<void>();
  const stall = faults.after(() => over.promise);
  const rule = lane.first.proxy.on({ write: true }, stall, { nth: 1 });
  return {
    hasStruck: () => true,
    heal: () => meet().finally(() => (rule.remove(), over.resolve())),
  };
}

const apiServerRestart: Mishap = {
  name: 'apiserver-restart',
  uses: [],
  weight: 1.5,
  obstructs: true,
  seconds: 20,
  events: (cluster) => [() => cluster.apiServer.restart()],
  arm: amidAWrite,
};

async function servePolicies({ api }: Cluster, served: boolean): Promise<void> {
  for (const kind of APP_NAMES.map((app) => POLICY_KINDS[app])) {
    const name = `${resourceOf(kind)}.trueup.dev`;
    const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name };
    if (!(await api.tryGet(crd))) continue;
    await api.jsonPatch(crd, [{ op: 'replace', path: '/spec/versions/0/served', value: served }]);
    if (served) await eventually(() => api.list({ apiVersion: TRUEUP_API, kind }));
  }
}

/** The policies stay stored, but their kind is not served for a while. */
const policiesWithdrawn: Mishap = {
  name: 'policy-crd-withdrawn',
  uses: [],
  weight: 1,
  obstructs: true,
  seconds: 20,
  events: (cluster) => [
    async () => {
      await servePolicies(cluster, false);
      await sleep(WITHDRAWN_MS);
      await servePolicies(cluster, true);
    },
  ],
  arm: amidAWrite,
};

/** The CRD really goes, and takes its objects along. Both come back, as from a backup. */
const crdRemoved: Mishap = {
  name: 'crd-removed',
  uses: [],
  weight: 1,
  obstructs: true,
  needsWatches: true,
  seconds: 10,
  fits: (story) => story.watched.includes('Input'),
  arm({ lane }) {
    const { api, group } = lane.world.place;
    const crd = customCrd(group, 'Input');
    const proxy = carrierOf({ lane, resource: 'inputs' });
    let backup: KubeObject[] | undefined;
    return {
      hasStruck: () => backup !== undefined,
      async afterSteps() {
        backup = await lane.world.list('Input');
        await api.deleteAndWait(crd);
      },
      async heal() {
        // Until the last object is back. An object that is really missing may rightly be acted on.
        const curtain = proxy.on({ resource: 'inputs' }, faults.answer(404, NO_SUCH_PATH));
        proxy.cutWatches({ resource: 'inputs' });
        await api.installCrds([crd]);
        for (const { metadata, ...rest } of backup ?? []) {
          const { uid: _uid, resourceVersion: _version, ...kept } = metadata;
          await api.create({ ...rest, metadata: kept });
        }
        curtain.remove();
      },
    };
  },
};

/** A whole API group answers 503, discovery included, as when its aggregated server is down. */
const brokenGroup: Mishap = {
  name: 'broken-group',
  uses: ['resource'],
  weight: 3,
  obstructs: true,
  isEvident: true,
  needsWatches: true,
  async arm(aim) {
    const proxy = carrierOf(aim);
    const match = { group: proxy.watches({ resource: aim.resource })[0]?.group ?? 'trueup.dev' };
    const rule = proxy.on(match, faults.answer(503, 'service unavailable\n'));
    if (proxy.cutWatches(match, 'end') > 0) await rule.waitForHit();
    return byRules(rule);
  },
};

export const CONTROL_PLANE_MISHAPS: readonly Mishap[] = [
  apiServerRestart,
  policiesWithdrawn,
  crdRemoved,
  brokenGroup,
];
