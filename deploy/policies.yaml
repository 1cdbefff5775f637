apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: claim-deletion.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - claim.tmax.io
        apiVersions:
          - "*"
        resources:
          - clusterclaims
        operations:
          - DELETE
  validations:
    - expression: oldObject.?status.?phase.orValue('Awaiting') != 'Approved'
      messageExpression: "'claim ' + oldObject.metadata.name + ' is approved, so it cannot be deleted yet; delete its cluster first: slipway delete provisionedcluster/' + oldObject.spec.clusterName + ' -n ' + request.namespace"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: claim-deletion.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: claim-deletion.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: claim-decisions.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - claim.tmax.io
        apiVersions:
          - "*"
        resources:
          - clusterclaims/status
        operations:
          - UPDATE
  variables:
    - name: before
      expression: oldObject.?status.?phase.orValue('Awaiting')
    - name: after
      expression: object.?status.?phase.orValue('Awaiting')
  validations:
    - expression: variables.after == variables.before || variables.after in ['Approved', 'Rejected'] || authorizer.group('slipway.dev').resource('provisionedclusters').namespace(request.?namespace.orValue('')).check('update').allowed()
      messageExpression: "'a decision on claim ' + object.metadata.name + ' must be Approved or Rejected, not ' + variables.after"
      reason: Forbidden
    - expression: variables.before != 'Error' || variables.after != 'Approved' || object.status.?approvedGeneration.orValue(0) != object.metadata.generation || object.status.?observedInputs != oldObject.status.?observedInputs || !object.status.?conditions.orValue([]).exists(c, c.type == 'Stalled' && c.status == 'True')
      messageExpression: "'claim ' + object.metadata.name + ' is approved already, and has failed; fix the problem in its status.message, or run slipway retry'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: claim-decisions.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: claim-decisions.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cluster-deletion.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - slipway.dev
        apiVersions:
          - "*"
        resources:
          - provisionedclusters
        operations:
          - DELETE
  validations:
    - expression: oldObject.metadata.?annotations[?'slipway.dev/confirm-delete'].orValue('') == oldObject.metadata.name
      messageExpression: "'deleting ProvisionedCluster ' + oldObject.metadata.name + ' destroys its machines; to confirm, set the annotation slipway.dev/confirm-delete=' + oldObject.metadata.name + ', or use slipway delete'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cluster-deletion.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: cluster-deletion.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cluster-edits.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - slipway.dev
        apiVersions:
          - "*"
        resources:
          - provisionedclusters
        operations:
          - UPDATE
  matchConditions:
    - name: caller
      expression: "!authorizer.group('slipway.dev').resource('provisionedclusters').namespace(request.?namespace.orValue('')).check('update').allowed()"
  variables:
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: free
      expression: "['slipway.dev/confirm-delete', 'slipway.dev/retry', 'slipway.dev/backup', 'slipway.dev/restore-snapshot', 'slipway.dev/rotate-owner']"
    - name: written
      expression: variables.after.filter(key, !(key in variables.before) || variables.before[key] != variables.after[key])
  validations:
    - expression: object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?finalizers == oldObject.metadata.?finalizers && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && variables.before.all(key, key in variables.free || key.startsWith('kubeconfig.slipway.dev/') || key in variables.after) && variables.written.all(key, key in variables.free || key.startsWith('kubeconfig.slipway.dev/'))
      messageExpression: "'only an administrator may edit ProvisionedCluster ' + object.metadata.name + '; other users may set only the annotations ' + variables.free.join(', ')"
      reason: Forbidden
    - expression: variables.written.all(key, !key.startsWith('kubeconfig.slipway.dev/') || variables.after[key].matches('^[A-Za-z0-9_-]{43}$'))
      messageExpression: "'a request for a kubeconfig may hold only a public key; use slipway kubeconfig'"
      reason: Forbidden
    - expression: "!variables.written.exists(key, key.startsWith('kubeconfig.slipway.dev/')) || variables.after.filter(key, key.startsWith('kubeconfig.slipway.dev/')).size() <= 16"
      messageExpression: "'ProvisionedCluster ' + object.metadata.name + ' already has 16 open requests for its kubeconfig; try again in a minute'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cluster-edits.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: cluster-edits.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: approval-decisions.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - slipway.dev
        apiVersions:
          - "*"
        resources:
          - approvals
        operations:
          - CREATE
          - UPDATE
  matchConditions:
    - name: caller
      expression: "!(request.userInfo.username == 'system:serviceaccount:slipway-system:slipway')"
  variables:
    - name: kind
      expression: object.spec.subject.kind
    - name: state
      expression: object.metadata.?labels[?'slipway.dev/state'].orValue('')
    - name: isAdministrator
      expression: authorizer.group('slipway.dev').resource('provisionedclusters').namespace(request.?namespace.orValue('')).check('update').allowed()
    - name: wasDecided
      expression: oldObject != null && has(oldObject.spec.decision)
    - name: isRestore
      expression: oldObject == null && (!has(object.spec.decision) || variables.state == 'Closed') && variables.isAdministrator
    - name: decides
      expression: has(object.spec.decision) && !variables.wasDecided && !variables.isRestore
  validations:
    - expression: oldObject != null || variables.isRestore || variables.decides && object.spec.topic == 'Request' && variables.state == 'Waiting' && object.metadata.?labels[?'slipway.dev/subject-kind'].orValue('') == variables.kind && !has(object.metadata.finalizers) && !has(object.metadata.ownerReferences)
      messageExpression: "'Slipway creates Approvals; to decide on ' + variables.kind + ' ' + object.spec.subject.name + ', use slipway approve or slipway reject'"
      reason: Forbidden
    - expression: oldObject == null || object.spec.?subject == oldObject.spec.?subject && object.spec.?topic == oldObject.spec.?topic && object.spec.?change == oldObject.spec.?change && object.spec.?stage == oldObject.spec.?stage && object.spec.?revision == oldObject.spec.?revision && object.spec.?summary == oldObject.spec.?summary && object.spec.?clusters == oldObject.spec.?clusters && object.spec.?diff == oldObject.spec.?diff && object.metadata.?labels[?'slipway.dev/state'].orValue('') == oldObject.metadata.?labels[?'slipway.dev/state'].orValue('') && object.metadata.?labels[?'slipway.dev/subject-kind'].orValue('') == oldObject.metadata.?labels[?'slipway.dev/subject-kind'].orValue('') && object.metadata.?labels[?'slipway.dev/subject'].orValue('') == oldObject.metadata.?labels[?'slipway.dev/subject'].orValue('') && (object.metadata.?finalizers == oldObject.metadata.?finalizers && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences || variables.isAdministrator)
      messageExpression: "'only spec.decision of Approval ' + object.metadata.name + ' may be written'"
      reason: Forbidden
    - expression: "!variables.wasDecided || object.spec.?decision == oldObject.spec.?decision"
      messageExpression: "'Approval ' + object.metadata.name + ' has been decided by ' + oldObject.spec.decision.by + ', and a decision cannot be changed'"
      reason: Forbidden
    - expression: "!variables.decides || authorizer.group('slipway.dev').resource('approvals').namespace(variables.kind in ['Cluster', 'FleetUpgrade'] ? '' : request.namespace).name(variables.kind).check('approve').allowed()"
      messageExpression: "request.userInfo.username + ' may not decide on a ' + variables.kind + '; that takes the verb approve on approvals named ' + variables.kind + ', which ' + (variables.kind.endsWith('Claim') || variables.kind == 'ProvisionedCluster' ? 'the role slipway-approver has' : variables.kind == 'Cluster' ? 'administrators have' : 'the role slipway-release-approver has')"
      reason: Forbidden
    - expression: "!variables.decides || object.spec.decision.by == request.userInfo.username"
      messageExpression: "'spec.decision.by must be your own user name, ' + request.userInfo.username"
      reason: Forbidden
    - expression: "!variables.decides || !has(object.spec.decision.recordedAt) && !has(object.spec.decision.tookEffect)"
      messageExpression: "'only Slipway writes spec.decision.recordedAt and spec.decision.tookEffect; leave them out'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: approval-decisions.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: approval-decisions.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: distribution-approvals.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - rocket.hextech.io
        apiVersions:
          - "*"
        resources:
          - distributions/status
        operations:
          - UPDATE
  matchConditions:
    - name: caller
      expression: "!(request.userInfo.username == 'system:serviceaccount:slipway-system:slipway') && !authorizer.group('slipway.dev').resource('provisionedclusters').namespace(request.?namespace.orValue('')).check('update').allowed()"
  validations:
    - expression: object.?status == oldObject.?status
      messageExpression: "'only Slipway writes the status of Distribution ' + object.metadata.name + '; to approve a stage, use slipway approve'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: distribution-approvals.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: distribution-approvals.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: application-approvals.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - rocket.hextech.io
        apiVersions:
          - "*"
        resources:
          - applications/status
        operations:
          - UPDATE
  matchConditions:
    - name: caller
      expression: "!(request.userInfo.username == 'system:serviceaccount:slipway-system:slipway') && !authorizer.group('slipway.dev').resource('provisionedclusters').namespace(request.?namespace.orValue('')).check('update').allowed()"
  validations:
    - expression: object.?status == oldObject.?status
      messageExpression: "'only Slipway writes the status of Application ' + object.metadata.name + '; to approve a stage, use slipway approve'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: application-approvals.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: application-approvals.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fleetupgrade-approvals.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - slipway.dev
        apiVersions:
          - "*"
        resources:
          - fleetupgrades/status
        operations:
          - UPDATE
  matchConditions:
    - name: caller
      expression: "!(request.userInfo.username == 'system:serviceaccount:slipway-system:slipway') && !authorizer.group('slipway.dev').resource('provisionedclusters').namespace(request.?namespace.orValue('')).check('update').allowed()"
  validations:
    - expression: object.?status == oldObject.?status
      messageExpression: "'only Slipway writes the status of FleetUpgrade ' + object.metadata.name + '; to approve a stage, use slipway approve'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetupgrade-approvals.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: fleetupgrade-approvals.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: own-secrets-only.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - "*"
        resources:
          - secrets
        operations:
          - CREATE
          - UPDATE
          - DELETE
  matchConditions:
    - name: caller
      expression: request.userInfo.username == 'system:serviceaccount:slipway-system:slipway' && request.namespace != 'slipway-system'
  validations:
    - expression: "[object, oldObject].all(secret, secret == null || secret.type == 'Opaque' && (['-kubeconfig', '-vm-password'].exists(suffix, secret.metadata.name.endsWith(suffix)) || secret.metadata.name == 'cluster-autoscaler' && namespaceObject.metadata.name == 'slipway-autoscaler-' + namespaceObject.metadata.?labels[?'slipway.dev/cluster-id'].orValue('')) && secret.metadata.?labels[?'slipway.dev/cluster-id'].hasValue())"
      messageExpression: "'outside slipway-system, Slipway may write or delete only the kubeconfig and password Secrets that it created'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: own-secrets-only.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: own-secrets-only.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: own-namespaces-only.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - "*"
        resources:
          - namespaces
        operations:
          - CREATE
          - UPDATE
          - DELETE
  matchConditions:
    - name: caller
      expression: request.userInfo.username == 'system:serviceaccount:slipway-system:slipway'
  validations:
    - expression: request.operation != 'DELETE' && object.metadata.name == 'openshift-config-managed' || [object, oldObject].all(each, each == null || each.metadata.name == 'slipway-autoscaler-' + each.metadata.?labels[?'slipway.dev/cluster-id'].orValue(''))
      messageExpression: "'Slipway may create or delete only the namespaces of its autoscalers'"
      reason: Forbidden
    - expression: object == null || object.metadata.name == 'openshift-config-managed' || object.metadata.?labels[?'pod-security.kubernetes.io/enforce'].orValue('') == 'restricted'
      messageExpression: "'the namespace of an autoscaler must enforce the Pod Security level restricted'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: own-namespaces-only.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: own-namespaces-only.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: autoscaler-namespaces.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - "*"
        resources:
          - namespaces
        operations:
          - CREATE
  matchConditions:
    - name: caller
      expression: object.metadata.name.startsWith('slipway-autoscaler-')
  validations:
    - expression: authorizer.group('slipway.dev').resource('provisionedclusters').namespace(request.?namespace.orValue('')).check('update').allowed()
      messageExpression: "'names that start with slipway-autoscaler- are reserved for Slipway; choose another name'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: autoscaler-namespaces.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: autoscaler-namespaces.slipway.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: own-bindings-only.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - rbac.authorization.k8s.io
        apiVersions:
          - "*"
        resources:
          - rolebindings
        operations:
          - CREATE
          - UPDATE
  matchConditions:
    - name: caller
      expression: request.userInfo.username == 'system:serviceaccount:slipway-system:slipway'
  validations:
    - expression: namespaceObject.metadata.name == 'slipway-autoscaler-' + namespaceObject.metadata.?labels[?'slipway.dev/cluster-id'].orValue('') && object.roleRef.kind == 'ClusterRole' && (object.roleRef.name == 'slipway-autoscaler-manager' && object.?subjects.orValue([]).all(subject, subject.kind == 'ServiceAccount' && subject.namespace == 'slipway-system' && subject.name == 'slipway') || object.roleRef.name == 'slipway-autoscaler' && object.?subjects.orValue([]).all(subject, subject.kind == 'ServiceAccount' && subject.namespace == request.namespace && subject.name == 'cluster-autoscaler'))
      messageExpression: "'Slipway may bind only its own role and that of the autoscaler, in the namespace of that autoscaler'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: own-bindings-only.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
spec:
  policyName: own-bindings-only.slipway.dev
  validationActions:
    - Deny
