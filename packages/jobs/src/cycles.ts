interface Visit<Vertex> {
  readonly vertex: Vertex;
  readonly order: number;
  readonly successors: Iterator<Vertex>;
  lowest: number;
  open: boolean;
}

/**
 * The sets of two or more vertices that all reach each other. This is Tarjan's algorithm with its
 * own stack, since a chain may be longer than the call stack is deep.
 */
export function cyclesIn<Vertex>(
  vertices: Iterable<Vertex>,
  successorsOf: (vertex: Vertex) => readonly Vertex[],
): Vertex[][] {
  const visits = new Map<Vertex, Visit<Vertex>>();
  const path: Visit<Vertex>[] = [];
  const open: Visit<Vertex>[] = [];
  const cycles: Vertex[][] = [];

  const enter = (vertex: Vertex) => {
    const order = visits.size;
    const successors = successorsOf(vertex).values();
    const visit = { vertex, order, successors, lowest: order, open: true };
    visits.set(vertex, visit);
    path.push(visit);
    open.push(visit);
  };
  const leave = (visit: Visit<Vertex>) => {
    path.pop();
    const parent = path.at(-1);
    if (parent) parent.lowest = Math.min(parent.lowest, visit.lowest);
    if (visit.lowest !== visit.order) return;
    const members = open.splice(open.lastIndexOf(visit));
    for (const member of members) member.open = false;
    if (members.length > 1) cycles.push(members.map((member) => member.vertex));
  };

  for (const vertex of vertices) {
    if (!visits.has(vertex)) enter(vertex);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const next = visit.successors.next();
      const seen = next.done ? undefined : visits.get(next.value);
      if (next.done) leave(visit);
      else if (!seen) enter(next.value);
      else if (seen.open) visit.lowest = Math.min(visit.lowest, seen.order);
    }
  }
  return cycles;
}
