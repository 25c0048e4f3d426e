# All that `ralph-box run --engine kubernetes` needs, in one namespace:
#   kubectl apply --namespace NAMESPACE --filename rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ralph-box
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ralph-box
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  - apiGroups: [""]
    resources: [pods/attach]
    verbs: [create, get]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ralph-box
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ralph-box
subjects:
  - kind: ServiceAccount
    name: ralph-box
