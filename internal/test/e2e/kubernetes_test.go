package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// openNetwork is for the test cluster, which enforces no policy.
const openNetwork = "--allow-open-network"

// A namespace enforces the restricted level. Its project has only the shipped role.
type namespace struct {
	*Project
	name string
}

func newNamespace(t *testing.T, features int) namespace {
	t.Helper()
	n := namespace{newRemoteProject(t, "RALPH_TEST_KUBERNETES", features), "test-" + strings.ToLower(rand.Text())}
	n.Engine = "kubernetes"
	n.Env = append(n.Env, "KUBECONFIG="+n.Home+"/kubeconfig")
	n.kubectl("create namespace " + n.name)
	n.kubectl("label namespace " + n.name + " pod-security.kubernetes.io/enforce=restricted")
	n.WriteHomeFile("rbac", readExample(t, "kubernetes/rbac.yaml"))
	n.kubectl("apply --filename " + n.Home + "/rbac")
	n.kubectl("wait --for create serviceaccount/default")
	const kubeconfig = `{"current-context": "c",
		"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u", "namespace": %q}}],
		"clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": %q}}],
		"users": [{"name": "u", "user": {"token": %q}}]}`
	authority := filepath.Dir(os.Getenv("KUBECONFIG")) + "/ca.pem"
	n.WriteHomeFile("kubeconfig", fmt.Sprintf(kubeconfig, n.name, authority, n.kubectl("create token ralph-box")))
	t.Cleanup(func() {
		Equal(t, "what is left", n.kubectl("get pods,networkpolicies,secrets,configmaps --output name"),
			"configmap/kube-root-ca.crt")
	})
	return n
}

func (n namespace) kubectl(args string) string {
	n.Helper()
	return Sh(n, "/", "kubectl --namespace "+n.name+" "+args)
}

func TestKubernetesReplacesAPodThatIsDeleted(t *testing.T) {
	n := newNamespace(t, 4)
	n.ShowGateOutput()
	n.Env = append(n.Env, "ANTHROPIC_API_KEY=sk-ant-api03-of-the-test")
	s := n.Start(`set -e; test ! -e /var/run/secrets; ! touch /x /.ralph-box/bin/x 2>/dev/null
		grep -q 'CapBnd:\s0*$' /proc/self/status
		`+AwaitNote+WriteOne+`; [ $RALPH_ITERATION != 2 ] || echo bad > broken`, ShowTree, "--parallel=3",
		"--clean-run=always", "--max-time=1h", openNetwork).UntilWaiting(3)
	pods := n.kubectl("get pods,networkpolicies --output json")
	Contains(t, pods, `"activeDeadlineSeconds": 4200`, `"cpu": "250m"`, `"Egress"`)
	Lacks(t, pods, "sk-ant")
	n.kubectl("delete pod " + s.All("box.started")[0].Container)
	Contains(t, s.UntilType("box.lost").Last().Cause, "was deleted")
	n.LeaveNote()
	s.Wait(0).AssertGated(4)
	Equal(t, "rejected", len(s.All("iteration.rejected")), 1)
	Equal(t, "the clean box", s.Gates("clean"), "test")
}

func TestKubernetesRunsTheOtherCommands(t *testing.T) {
	n := newNamespace(t, 1)
	n.WriteHomeFile(".config/ralph-box/config.yaml", "allow_open_network: true")
	assertBoxHasUserAndTimeZone(n.Project)
	n.Sh("echo mine >> README")
	assertCommandsWork(n.Project)
}

func TestKubernetesReplacesAPodThatIsEvicted(t *testing.T) {
	n := newNamespace(t, 1)
	s := n.Start(WriteOne+"; echo waiting; sleep 600", openNetwork).Until("waiting")
	pod := s.One("box.started").Container
	n.WriteHomeFile("eviction", `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`)
	path := fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/eviction", n.name, pod)
	n.kubectl("create --raw " + path + " --filename " + n.Home + "/eviction")
	Contains(t, s.UntilType("box.lost").Last().Cause, "evicted")
	s.Until("waiting").Signal(syscall.SIGINT).Wait(130)
	Equal(t, "saved at Ctrl-C", n.SavedChanges("unfinished"), "A f001.txt")
}

func TestKubernetesGoesOnlyWhereThePolicyHolds(t *testing.T) {
	n := newNamespace(t, 1)
	refusal := n.Run(2, WriteOne).One("run.finished")
	Contains(t, refusal.Message+refusal.Fix, "does not enforce the network policy", openNetwork)

	// In the cluster's own network, this stands in for a plugin: no pod reaches another.
	const rule = " FORWARD -s 10.201.0.0/24 -j DROP"
	Sh(t, "/", "echo 1 > /proc/sys/net/bridge/bridge-nf-call-iptables; iptables -I"+rule)
	defer Sh(t, "/", "iptables -D"+rule)
	n.Run(0, WriteOne)
	Equal(t, "files", n.FilesOn(FirstBranch), "f001.txt")
}

func TestKubernetesNamesWhatKeepsAPodFromStarting(t *testing.T) {
	n := newNamespace(t, 1)
	Contains(t, n.Run(1, WriteOne, openNetwork, "--image=127.0.0.1:1/none:1").One("run.finished").Message,
		"cannot pull its image")
	Contains(t, n.Run(2, WriteOne, openNetwork, "--namespace=default").Stderr.String(), "forbidden", "rbac.yaml")
	Contains(t, n.Run(2, WriteOne, openNetwork, "--pids=100").One("run.finished").Fix, "leave out --pids")

	s := n.Start(WriteOne, openNetwork, "--cpus=999")
	Eventually(t, "a pod is pending", func() bool { return n.kubectl("get pods --output name") != "" })
	s.Signal(syscall.SIGTERM).Wait(143)

	n.Env = append(n.Env, "RALPH_IMAGE=")
	Contains(t, n.Run(2, WriteOne).Stderr.String(), "image build --push")
}

// The job runs as it is shipped, but for its clone and its pull request.
func TestKubernetesRunsTheHostAsAJob(t *testing.T) {
	n := newNamespace(t, 2)
	Files{"job": strings.NewReplacer(
		"registry.example.com/team/my-project:1", os.Getenv("RALPH_TEST_IMAGE"),
		`git clone --quiet "$REPOSITORY" project`,
		`git init -q project; echo '- [ ] One' > project/plan.md; git -C project add .; `+
			`git -C project -c user.name=a -c user.email=a@b commit -qm start`,
		"--pr", "--plan plan.md --agent-cmd 'touch one' --gate test=true "+openNetwork,
		// This cluster has no proxy for the API's service address.
		"            - {name: HOME,", "            - {name: KUBERNETES_SERVICE_HOST, value: 10.200.0.1}\n"+
			"            - {name: KUBERNETES_SERVICE_PORT, value: '6443'}\n            - {name: HOME,",
	).Replace(readExample(t, "kubernetes/job.yaml"))}.Write(t, n.Home)
	n.kubectl("create secret generic ralph-box --from-literal GITHUB_TOKEN=none")
	name := n.kubectl("create --output name --filename " + n.Home + "/job")
	defer n.kubectl("delete --cascade=foreground secret/ralph-box " + name)
	Eventually(t, "the job has ended", func() bool {
		return n.kubectl("get "+name+" --output jsonpath={.status.succeeded}{.status.failed}") != ""
	})
	Contains(t, n.kubectl("logs "+name), "Finished with exit code 0", "feat: One")
}
