import type { Cluster, FaultProxy, Match, Rule } from '@trueup/testkit';
import type { Case } from '../cases/case.ts';
import type { Lane } from '../lane/lane.ts';

export type Takeover = { after: 'SIGTERM' | 'SIGKILL'; ms: number };

/** Where and when a schedule aims a mishap. */
export interface Aim {
  lane: Lane;
  /** Which of the app's writes, counted from 1 from the first step that the mishap spans. */
  nth: number;
  /** Which of the resources that the app watches. */
  resource: string;
  /** Waits for one of the events that the lanes of a round share. Default: the first. */
  meet: (event?: number) => Promise<void>;
  onTakeover: (takeover: Takeover) => void;
}

/** A mishap that is in force. */
export interface Armed {
  /** Whether it has met the app. A schedule counts only if each of its mishaps has. */
  hasStruck(): boolean;
  /** Runs after the last step that it spans has been taken. */
  afterSteps?(): Promise<unknown>;
  heal(): unknown;
}

/** Disturbs the whole cluster at once, while every lane of a round waits. */
export type SharedEvent = () => Promise<void>;

/** One way in which things go wrong. */
export interface Mishap {
  name: string;
  /** What of the Aim it reads, beside the lane. */
  uses: readonly ('nth' | 'resource')[];
  /** How often it is drawn, against the others. */
  weight: number;
  /** The app cannot finish a step while it lasts. */
  obstructs?: boolean;
  /** It leaves the app a way to hear and to write, so another mishap can share its schedule. */
  combines?: boolean;
  /** It needs the first step done, because it acts on what the app holds by then. */
  needsWatches?: boolean;
  /** About how long it takes, if that is more than a few seconds. */
  seconds?: number;
  /** The app is told of it, so a status that can still be written must not stay healthy. */
  isEvident?: boolean;
  /** The app must finish the steps, keep its Lease and come to rest while it lasts. */
  isEndured?: boolean;
  /** Its healing takes the cluster back to before the steps, which are then taken again. */
  undoesSteps?: boolean;
  /** Those of one round, in order. */
  events?: (cluster: Cluster) => SharedEvent[];
  fits?(story: Case): boolean;
  arm(aim: Aim): Armed | Promise<Armed>;
}

/** In force until its rules are removed. It has struck when one of them has been hit. */
export const byRules = (...rules: Rule[]): Armed => ({
  hasStruck: () => rules.some((rule) => rule.hits.length > 0),
  heal: () => rules.forEach((rule) => rule.remove()),
});

/** The proxy that carries a resource's watch. */
export const carrierOf = ({ lane, resource }: Pick<Aim, 'lane' | 'resource'>): FaultProxy =>
  lane.downstream.watches({ resource }).length > 0 ? lane.downstream : lane.first.proxy;

export const WRITES: Match = { write: true };
