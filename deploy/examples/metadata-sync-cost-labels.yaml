# Each Namespace's cost labels reach its pods and claims, and replace values that were set by hand.
# A value from a pod's template stays, and the policy reports it as TemplateKey: correct it there.
# Deleting the policy takes the labels away again.
apiVersion: trueup.dev/v1alpha1
kind: MetadataSync
metadata:
  name: cost-labels
spec:
  source:
    apiVersion: v1
    kind: Namespace
  labels:
    include: ['cost.example.com/*']
  onConflict: Overwrite
  prune: true
  targets:
    - apiVersion: v1
      kind: Pod
      link: { name: self.metadata.namespace }
    - apiVersion: v1
      kind: PersistentVolumeClaim
      link: { name: self.metadata.namespace }
