// Mishaps that a cluster may have for good, so the app must do its work while they last.
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionLost, syncAuthorizer, until } from '@trueup/testkit';
import type { Fault, Manifest, Reply } from '@trueup/testkit';
import type { Lane } from '../lane/lane.ts';
import type { Mishap } from './mishap.ts';

/** A load balancer's 50 s, shortened. */
const IDLE_MS = 3000;
const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io/v1';
const RBAC = 'rbac.authorization.k8s.io';
const LASTING = { uses: [], weight: 1, seconds: 20, isEndured: true } as const;

/** Passes a reply on until it falls silent, and then resets its connection. */
async function* cutWhenIdle(body: Reply['body'], isCut: () => boolean): AsyncGenerator<Buffer> {
  const chunks = (async function* () {
    yield* body;
  })();
  for (;;) {
    const coming = chunks.next();
    const early = await Promise.race([coming, sleep(IDLE_MS, undefined, { ref: false })]);
    if (!early && isCut()) throw new ConnectionLost('the connection was idle');
    const { done, value } = early ?? (await coming);
    if (done) return;
    yield value;
  }
}

/** A load balancer cuts each watch that has been silent for a while. */
const idleCut: Mishap = {
  ...LASTING,
  name: 'idle-cut',
  needsWatches: true,
  arm({ lane }) {
    let cuts = 0;
    const cutter: Fault = async ({ next, signal }) => {
      const reply = await next();
      return { ...reply, body: cutWhenIdle(reply.body, () => !signal.aborted && ++cuts > 0) };
    };
    const rules = lane.proxies.map((proxy) => proxy.on({ verb: 'watch' }, cutter));
    for (const proxy of lane.proxies) proxy.cutWatches({}, 'end');
    return {
      hasStruck: () => cuts > 0,
      async heal() {
        for (const rule of rules) rule.remove();
        // It has learnt to keep its watches short, which the lane's next schedule must not inherit.
        await lane.first.process.kill();
      },
    };
  },
};

/** The smallest share of the server and a short queue, beside a webhook that holds each seat. */
function squeezeFor({ name, world }: Lane): Manifest[] {
  const metadata = { name: `${name}-squeeze` };
  const everything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'] };
  const queuing = { queues: 1, handSize: 1, queueLengthLimit: 4 };
  return [
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ apiGroup: RBAC, kind: 'User', name }],
    },
    {
      apiVersion: FLOW_CONTROL,
      kind: 'PriorityLevelConfiguration',
      metadata,
      spec: {
        type: 'Limited',
        limited: {
          nominalConcurrencyShares: 1,
          borrowingLimitPercent: 0,
          limitResponse: { type: 'Queue', queuing },
        },
      },
    },
    {
      apiVersion: FLOW_CONTROL,
      kind: 'FlowSchema',
      metadata,
      spec: {
        matchingPrecedence: 50,
        priorityLevelConfiguration: metadata,
        rules: [
          {
            subjects: [{ kind: 'User', user: { name } }],
            resourceRules: [{ ...everything, namespaces: ['*'], clusterScope: true }],
            nonResourceRules: [{ verbs: ['*'], nonResourceURLs: ['*'] }],
          },
        ],
      },
    },
    world.webhookConfiguration('Validating', 'slow', {
      operations: ['CREATE', 'UPDATE', 'DELETE'],
      resources: '*/*',
      when: `request.userInfo.username == '${name}' && request.resource.resource != 'leases'`,
    }),
  ];
}

/** API Priority and Fairness leaves the app about three seats, and each of its writes is slow. */
const squeezed: Mishap = {
  ...LASTING,
  name: 'squeezed',
  async arm({ lane }) {
    const { api } = lane.cluster;
    const objects = await api.createMany(squeezeFor(lane), 1);
    const level = objects.find(({ kind }) => kind === 'PriorityLevelConfiguration');
    await syncAuthorizer(api);
    let hasStruck = false;
    // A lane's user is in system:masters, which no priority level limits. So it acts without that group.
    const asPlainUser: Fault = async ({ request, next }) => {
      request.headers['impersonate-user'] = lane.name;
      const reply = await next();
      hasStruck ||= reply.headers['x-kubernetes-pf-prioritylevel-uid'] === level?.metadata.uid;
      return reply;
    };
    const rules = lane.proxies.map((proxy) => proxy.on({}, asPlainUser));
    await until('a request of the app is in its own priority level', () => hasStruck);
    return {
      hasStruck: () => hasStruck,
      async heal() {
        for (const rule of rules) rule.remove();
        for (const object of objects.toReversed()) await api.delete(object);
      },
    };
  },
};

export const PRESSURE_MISHAPS: readonly Mishap[] = [idleCut, squeezed];
