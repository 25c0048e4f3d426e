// Package kube runs a box as a pod. The link goes over the pod's attach stream, so
// the cluster needs no service, no secret and no way back to the host.
//
// It uses client-go's transport and not its clientset, whose hundreds of types
// would slow the start of every command.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/sandbox"
)

const requestTimeout = 30 * time.Second

// Options are the user's choices.
type Options struct {
	Namespace   string        // empty for the kubeconfig's, or in a cluster the pod's own
	OpenNetwork bool          // skip the proof that the cluster enforces the network policy
	Deadline    time.Duration // how long each pod may live
}

// A Cluster is a connection to one namespace. It is safe for concurrent use.
type Cluster struct {
	Options
	config  *rest.Config
	api     *rest.RESTClient
	version version.Info
	// scheduleTimeout is how long a pod may wait for room, which an autoscaler may be making.
	scheduleTimeout time.Duration

	policyMu    sync.Mutex
	policyOwner string // the owner whose network policy may exist, and so must be removed
	sealedOwner string // the owner whose network policy is known to be in force
}

// Connect finds the cluster as kubectl does, or else the one that this process is in.
func Connect(ctx context.Context, o Options) (*Cluster, error) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler)) // client-go would log among the run's own output
	c := &Cluster{Options: o, scheduleTimeout: 3 * time.Minute}
	if err := c.loadConfig(); err != nil {
		return nil, problem.Usage("no cluster is set up: %s", text.Line(err.Error(), 300)).
			WithFix("set KUBECONFIG, and check `kubectl get pods`")
	}
	info, err := doJSON[version.Info](ctx, c.api.Get().AbsPath("/version"))
	if err != nil {
		return nil, problem.Failure("no cluster answers at %s: %s", c.config.Host, text.Line(err.Error(), 300)).
			WithFix("check `kubectl get pods`")
	}
	c.version = info
	return c, nil
}

// loadConfig reads the kubeconfig and makes the API client.
func (c *Cluster) loadConfig() error {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	settings := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	defaultNamespace, _, _ := settings.Namespace()
	c.Namespace = cmp.Or(c.Namespace, defaultNamespace)
	config, err := settings.ClientConfig()
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	meta.AddToGroupVersion(scheme, core.SchemeGroupVersion) // enough to decode the API's errors
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = 100
	config.Burst = 200
	c.config = config
	c.api, err = rest.UnversionedRESTClientFor(config)
	return err
}

func (c *Cluster) String() string {
	return fmt.Sprintf("Kubernetes %s at %s, namespace %s", c.version.GitVersion, c.config.Host, c.Namespace)
}

// Arch returns the API server's CPU as a GOARCH. Pods are pinned to nodes with that CPU, because asking the nodes for
// theirs would need a cluster-wide role.
func (c *Cluster) Arch() string { return strings.TrimPrefix(c.version.Platform, "linux/") }

// Check refuses a limit that a pod cannot have.
func (c *Cluster) Check(l sandbox.Limits, _ string) error {
	if l.Processes != 0 {
		return problem.Usage("a pod has no limit of its own on processes").
			WithFix("leave out --pids; the kubelet's podPidsLimit sets it")
	}
	return nil
}

// pods starts a request for the namespace's pods, or for a path below them.
func (c *Cluster) pods(verb string, below ...string) *rest.Request {
	return c.api.Verb(verb).AbsPath(append([]string{"/api/v1/namespaces", c.Namespace, "pods"}, below...)...)
}

// policies starts a request for the namespace's network policies, or for a path below them.
func (c *Cluster) policies(verb string, below ...string) *rest.Request {
	path := []string{"/apis/networking.k8s.io/v1/namespaces", c.Namespace, "networkpolicies"}
	return c.api.Verb(verb).AbsPath(append(path, below...)...)
}

// doJSON sends a request and decodes its reply.
func doJSON[T any](ctx context.Context, request *rest.Request) (result T, err error) {
	reply := request.Timeout(requestTimeout).Do(ctx)
	if err := reply.Error(); err != nil {
		return result, err
	}
	data, _ := reply.Raw()
	err = json.Unmarshal(data, &result)
	return result, err
}

// create posts an object. Cancelling ctx does not interrupt it, because that could leave an object
// that nobody knows of.
func create[T any](ctx context.Context, request *rest.Request, object T) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	_, err = doJSON[T](context.WithoutCancel(ctx), request.SetHeader("Content-Type", "application/json").Body(data))
	return err
}

// remove deletes an object, if it exists. It does not wait for the node, because a guest exits when its link closes.
func remove(ctx context.Context, request *rest.Request) error {
	err := request.Param("gracePeriodSeconds", "0").Timeout(requestTimeout).Do(context.WithoutCancel(ctx)).Error()
	if apierrors.IsNotFound(err) {
		return nil
	}
	return describeError("clear up", err)
}

// describeError adds to an error of the API what ralph-box was doing and what the user can do. It returns nil for nil.
func describeError(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsNotFound(err):
		return problem.Usage("the cluster would not let ralph-box %s: %s", doing, text.Line(err.Error(), 600)).
			WithFix("check --namespace and its quota, and that you have the role in examples/kubernetes/rbac.yaml")
	default:
		return problem.Failure("ralph-box could not %s in the cluster: %s", doing, text.Line(err.Error(), 600)).
			WithFix("check `kubectl get pods`")
	}
}

// Discard removes the pod of this name, if it is still there.
func (c *Cluster) Discard(ctx context.Context, name string) error {
	return remove(ctx, c.pods("DELETE", name))
}

// Sweep removes an owner's pods, and then its policy.
func (c *Cluster) Sweep(ctx context.Context, owner string) error {
	left, err := doJSON[core.PodList](ctx, c.pods("GET").Param("labelSelector", ownerLabel+"="+owner))
	err = describeError("list pods", err)
	for _, pod := range left.Items {
		discardErr := c.Discard(ctx, pod.Name)
		err = errors.Join(err, discardErr)
	}
	if err != nil {
		return err
	}
	return remove(ctx, c.policies("DELETE", policyName(owner)))
}

// Close removes what this connection has made.
func (c *Cluster) Close() error {
	c.policyMu.Lock()
	defer c.policyMu.Unlock()
	if c.policyOwner == "" {
		return nil
	}
	return c.Sweep(context.Background(), c.policyOwner)
}
