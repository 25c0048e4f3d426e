# The host side, in the cluster. It clones the project, builds in pods beside itself, and
# opens a pull request. Put your image and your repository in, apply rbac.yaml, and then:
#   kubectl create secret generic ralph-box --from-literal ANTHROPIC_API_KEY=... --from-literal GITHUB_TOKEN=...
#   kubectl create --filename job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  generateName: ralph-box-
spec:
  backoffLimit: 0 # another try would count its cost from zero
  template:
    spec:
      serviceAccountName: ralph-box
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: host
          image: &image registry.example.com/team/my-project:1 # from `ralph-box image build --push`
          command: [sh, -ec]
          args:
            - |
              git config --global credential.helper '!f() { echo username=token; echo "password=$GITHUB_TOKEN"; }; f'
              git clone --quiet "$REPOSITORY" project
              cd project
              exec ralph-box run --engine kubernetes --parallel 8 --max-time 8h --max-cost 50 --pr
          workingDir: /work
          env:
            - {name: HOME, value: /work/home}
            - {name: RALPH_IMAGE, value: *image}
            - {name: REPOSITORY, value: "https://github.com/team/my-project"}
          envFrom:
            - secretRef: {name: ralph-box}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: home, mountPath: /work/home}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: work, emptyDir: {}}
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
