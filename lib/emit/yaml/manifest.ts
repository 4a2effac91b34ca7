import { ARGO_SYNC_OPTIONS, NO_PRUNE_ANNOTATIONS } from '../../cluster/marks';
import { unique } from '../../collections';
import { fieldsAt, type KubeObject, mapValues, withMetadata } from '../../kubernetes/object';
import { isWritingStep, type Preserved, type Step } from '../../plan/step';

/** What kubectl, Flux or Argo CD should apply for a step; undefined if nothing. */
export function manifestToApply(step: Step): KubeObject | undefined {
  if (!isWritingStep(step) || step.write.method === 'none') return undefined;
  const { body, preserved, precondition } = step.write;
  if (!preserved || precondition.expects === 'absent') return body;
  // These tools prune whatever leaves their input, and a namespace that we only label has no marks to stop that.
  const object = step.action === 'patch' ? withMetadata(body, { annotations: NO_PRUNE_ANNOTATIONS }) : body;
  // The uid makes the server refuse another object of the same name.
  return withMetadata(repeating(preserved, object), { uid: precondition.uid });
}

/** kubectl takes over whatever a client-side apply once set, and strips what the manifest lacks. */
function repeating({ labels, annotations, maps }: Preserved, object: KubeObject): KubeObject {
  const syncOptions = [annotations, object.metadata.annotations].flatMap(
    (one) => one?.[ARGO_SYNC_OPTIONS]?.split(',') ?? [],
  );
  return withMetadata(
    { ...object, ...mapValues(maps, (entries, map) => ({ ...entries, ...fieldsAt(object, map) })) },
    {
      labels: { ...labels, ...object.metadata.labels },
      annotations: {
        ...annotations,
        ...object.metadata.annotations,
        [ARGO_SYNC_OPTIONS]: unique(syncOptions).join(','),
      },
    },
  );
}
